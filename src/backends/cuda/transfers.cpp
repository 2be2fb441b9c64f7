#include "backends/cuda/transfers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cellwise::cuda {
namespace {

/// The host fills one piece while the GPU reads the others. It waits only when all are in use.
constexpr std::size_t kPieceBytes = 2 << 20;
constexpr std::size_t kMostPieces = 32;

}  // namespace

Pinned::Pinned(const Context& context, std::size_t bytes)
    : bytes_(bytes), copied_(std::make_unique<Event>(context)) {
  void* memory = nullptr;
  check(driver().MemHostAlloc(&memory, bytes, 0),
        fmt::format("pin {} bytes of the host's memory", bytes));
  // Freeing waits for any copy that still uses it.
  memory_.reset(static_cast<std::byte*>(memory), [&context](std::byte* pinned) {
    release(context, [pinned] { driver().MemFreeHost(pinned); });
  });
}

class Transfers::Readback final : public backends::Download {
 public:
  Readback(Transfers& owner, Pinned pinned, std::size_t bytes)
      : owner_(owner), pinned_(std::move(pinned)), bytes_(bytes) {}
  ~Readback() override {
    release(owner_.context_, [this] { owner_.readbacks_.give_back(std::move(pinned_)); });
  }

  bool ready() override {
    const Current current(owner_.context_);
    return pinned_.copied().has_passed();
  }

  std::span<const std::byte> wait() override {
    const Current current(owner_.context_);
    pinned_.copied().wait();
    return {pinned_.data(), bytes_};
  }

 private:
  Transfers& owner_;
  Pinned pinned_;
  std::size_t bytes_;
};

void Transfers::upload(Address to, std::span<const std::byte> data) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t done = 0; done < data.size(); done += kPieceBytes) {
    const bool reuses = upload_pieces_.size() == kMostPieces ||
                        (!upload_pieces_.empty() && upload_pieces_.front().copied().has_passed());
    upload_pieces_.push_back(reuses ? std::move(upload_pieces_.front())
                                    : Pinned(context_, kPieceBytes));
    if (reuses) upload_pieces_.pop_front();

    const Pinned& piece = upload_pieces_.back();
    const std::size_t bytes = std::min(kPieceBytes, data.size() - done);
    piece.copied().wait();
    std::ranges::copy(data.subspan(done, bytes), piece.data());
    CUstream_st* const stream = queue_.stream();
    check(driver().MemcpyHtoDAsync(to + done, piece.data(), bytes, stream), "upload an array");
    piece.copied().record(stream);
  }
}

std::unique_ptr<backends::Download> Transfers::download(Address from, std::size_t bytes) {
  std::optional<Pinned> pinned = readbacks_.take(bytes);
  if (!pinned) pinned.emplace(context_, bytes);
  CUstream_st* const stream = queue_.stream();
  check(driver().MemcpyDtoHAsync(pinned->data(), from, bytes, stream), "read an array");
  pinned->copied().record(stream);
  return std::make_unique<Readback>(*this, std::move(*pinned), bytes);
}

}  // namespace cellwise::cuda
