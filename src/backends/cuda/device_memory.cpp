#include "backends/cuda/device_memory.hpp"

#include <fmt/core.h>

#include <utility>

namespace cellwise::cuda {
namespace {

constexpr int kReleaseThreshold = 4;
constexpr int kPointersDevice = 9;
/// The pool keeps one in so many of the GPU's bytes, since mapping memory anew takes milliseconds.
constexpr std::size_t kKeptShare = 8;

}  // namespace

class DeviceMemory::Block final : public backends::Buffer {
 public:
  Block(DeviceMemory& memory, Address start, bool is_ours, std::shared_ptr<const void> owner = {})
      : address(start), memory_(memory), is_ours_(is_ours), owner_(std::move(owner)) {}
  ~Block() override {
    release(memory_.context_,
            [this] { is_ours_ ? memory_.free(address) : memory_.hold_until_idle(owner_); });
  }

  const Address address;

 private:
  DeviceMemory& memory_;
  bool is_ours_;
  std::shared_ptr<const void> owner_;
};

DeviceMemory::DeviceMemory(const Context& context, LaunchQueue& queue)
    : context_(context), queue_(queue) {
  const Current current(context);
  std::size_t free_bytes = 0;
  check(driver().MemGetInfo(&free_bytes, &total_bytes_), "describe the GPU");
  if (context.attribute(Attribute::HasMemoryPools) == 0) return;
  const PoolProperties properties{.ordinal = context.ordinal};
  check(driver().MemPoolCreate(&pool_, &properties), "make a pool of memory");
  std::uint64_t kept = total_bytes_ / kKeptShare;
  driver().MemPoolSetAttribute(pool_, kReleaseThreshold, &kept);
}

DeviceMemory::~DeviceMemory() {
  release(context_, [this] {
    driver().StreamSynchronize(queue_.stream());
    if (pool_ != nullptr) driver().MemPoolDestroy(pool_);
  });
}

std::unique_ptr<backends::Buffer> DeviceMemory::allocate(std::size_t bytes) {
  const Current current(context_);
  Address address = 0;
  // Launches that are held back come later than this, which does no harm.
  const Result result =
      bytes > total_bytes_ ? Result::OutOfMemory
      : pool_ != nullptr   ? driver().MemAllocFromPoolAsync(&address, bytes, pool_, context_.stream)
                           : driver().MemAlloc(&address, bytes);
  if (result != Result::Success) {
    // A request that fails leaves the pool with what it had gathered for it.
    if (pool_ != nullptr) driver().MemPoolTrimTo(pool_, 0);
    fail(result, fmt::format("allocate {} bytes", bytes));
  }
  return std::make_unique<Block>(*this, address, true);
}

void DeviceMemory::free(Address address) {
  CUstream_st* const stream = queue_.stream();
  pool_ != nullptr ? driver().MemFreeAsync(address, stream) : driver().MemFree(address);
}

std::unique_ptr<backends::Buffer> DeviceMemory::wrap(Address address,
                                                     std::shared_ptr<const void> owner) {
  const Current current(context_);
  int ordinal = -1;
  if (driver().PointerGetAttribute(&ordinal, kPointersDevice, address) != Result::Success ||
      ordinal != context_.ordinal) {
    throw ArgumentError(
        fmt::format("the address {:#x} is not in the memory of GPU {}", address, context_.ordinal));
  }
  return std::make_unique<Block>(*this, address, false, std::move(owner));
}

void DeviceMemory::hold_until_idle(const std::shared_ptr<const void>& owner) {
  release_owners();
  if (!owner) return;
  CUstream_st* const stream = queue_.stream();
  if (driver().StreamQuery(stream) != Result::NotReady) return;
  const std::scoped_lock lock(mutex_);
  if (spare_events_.empty()) spare_events_.push_back(std::make_unique<Event>(context_));
  spare_events_.back()->record(stream);
  loans_.push_back({owner, std::move(spare_events_.back())});
  spare_events_.pop_back();
}

void DeviceMemory::release_owners() {
  // An owner may take locks of its own as it goes, so it goes after ours is free.
  std::vector<std::shared_ptr<const void>> owners;
  const std::scoped_lock lock(mutex_);
  for (; !loans_.empty() && loans_.front().end->has_passed(); loans_.pop_front()) {
    owners.push_back(std::move(loans_.front().owner));
    spare_events_.push_back(std::move(loans_.front().end));
  }
}

Address DeviceMemory::address_of(backends::Buffer& buffer) {
  return static_cast<Block&>(buffer).address;
}

}  // namespace cellwise::cuda
