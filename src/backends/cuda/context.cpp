#include "backends/cuda/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "backends/cuda/capability.hpp"
#include "backends/gpu/driver_lifetime.hpp"
#include "codegen/ptx.hpp"

namespace cellwise::cuda {
namespace {

constexpr std::uintptr_t kLegacyStream = 1;
constexpr unsigned kUntimedEvent = 2;

}  // namespace

// The context is never released, since starting it again would take a good part of a second.
Context Context::primary(int ordinal) {
  const Library& cuda = driver();
  backends::require_own_drivers();
  int count = 0;
  check(cuda.DeviceGetCount(&count), "count the GPUs");
  if (ordinal >= count) throw DeviceError(fmt::format("the last GPU is number {}", count - 1));
  Context context{.stream = std::bit_cast<CUstream_st*>(kLegacyStream)};
  check(cuda.DeviceGet(&context.ordinal, ordinal), "find the GPU");
  check(cuda.DevicePrimaryCtxRetain(&context.handle, context.ordinal), "start the GPU");
  return context;
}

Context Context::of(CUstream_st* stream) {
  Context context{.stream = stream};
  const Result found = driver().StreamGetCtx(stream, &context.handle);
  if (found == Result::InvalidContext) {
    // A default stream on a thread with no context yet, to which CUDA's runtime gives the first
    // GPU.
    context = primary(0);
    context.stream = stream;
    return context;
  }
  check(found, "find the stream's context");
  const Current current(context);
  check(driver().CtxGetDevice(&context.ordinal), "find the stream's GPU");
  return context;
}

int Context::attribute(Attribute which) const {
  int value = 0;
  check(driver().DeviceGetAttribute(&value, which, ordinal), "describe the GPU");
  return value;
}

backends::Description Context::describe() const {
  std::array<char, 256> name{};
  check(driver().DeviceGetName(name.data(), name.size() - 1, ordinal), "describe the GPU");
  const int own =
      10 * attribute(Attribute::CapabilityMajor) + attribute(Attribute::CapabilityMinor);
  if (own < codegen::kLeastCapability) {
    throw DeviceError(fmt::format(
        "the {} has compute capability {}.{}, and it takes 7.0; use the device 'webgpu'",
        name.data(), own / 10, own % 10));
  }
  int capability = std::min(chosen_capability().value_or(own), own);
  // The code for 9.0 runs on no later GPU.
  if (capability == kUsualCapability && own != capability) --capability;
  backends::Description description{
      .model = name.data(),
      .driver_identity = fmt::format("CUDA {}, capability {}", driver().version, capability),
      .hardware = true,
      .max_buffer_bytes = std::numeric_limits<std::size_t>::max(),
      .has_watchdog = attribute(Attribute::HasWatchdog) != 0,
      .compute_capability = capability,
      .target = ir::targets::cuda(capability)};
  int& tile_bytes = description.target.max_tile_bytes;
  tile_bytes = std::min(tile_bytes, attribute(Attribute::MostSharedBytes));
  return description;
}

Current::Current(const Context& context) {
  backends::require_own_drivers();
  check(driver().CtxPushCurrent(context.handle), "use the GPU's context");
}

Current::~Current() {
  CUctx_st* ours = nullptr;
  driver().CtxPopCurrent(&ours);
}

void release(const Context& context, const std::function<void()>& action) noexcept try {
  if (backends::drivers_are_gone()) return;
  const Current current(context);
  action();
} catch (const std::exception&) {
  return;  // A failure of the GPU shows again at the next call.
}

Event::Event(const Context& context, bool is_timed) : context_(context) {
  check(driver().EventCreate(&handle_, is_timed ? 0 : kUntimedEvent), "make an event");
}

Event::~Event() {
  release(context_, [this] { driver().EventDestroy(handle_); });
}

void Event::record(CUstream_st* stream) const {
  check(driver().EventRecord(handle_, stream), "record an event");
}

bool Event::has_passed() const {
  const Result result = driver().EventQuery(handle_);
  if (result != Result::NotReady) check(result, "finish its work");
  return result == Result::Success;
}

void Event::wait() const { check(driver().EventSynchronize(handle_), "finish its work"); }

}  // namespace cellwise::cuda
