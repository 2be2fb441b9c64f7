#include "backends/webgpu/readback.hpp"

#include <optional>
#include <utility>

namespace cellwise::webgpu {

Readback::Readback(CommandStream& stream, backends::StagingPool<Staging>& pool, WGPUBuffer from,
                   std::size_t bytes)
    : connection_(stream.connection()), pool_(pool), bytes_(bytes) {
  if (std::optional<Staging> idle = pool.take(whole_words())) {
    staging_ = std::move(*idle);
  } else {
    staging_.buffer =
        connection_.create_buffer(whole_words(), WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  }
  const auto on_mapped = [](WGPUMapAsyncStatus status, WGPUStringView, void* ticket, void*) {
    Outcome::settle(ticket, status == WGPUMapAsyncStatus_Success);
  };
  connection_.checked([&] {
    stream.copy(staging_.buffer.get(), from, bytes);
    stream.submit();
    wgpu().BufferMapAsync(
        staging_.buffer.get(), WGPUMapMode_Read, 0, whole_words(),
        {nullptr, WGPUCallbackMode_AllowSpontaneous, on_mapped, mapped_.ticket()});
  });
}

// A buffer with a pending map request is not reused, since that request would complete in place of
// the next one.
Readback::~Readback() {
  const auto lock = connection_.lock();
  if (mapping_ != nullptr && !connection_.has_failed() && !backends::drivers_are_gone()) {
    wgpu().BufferUnmap(staging_.buffer.get());
    pool_.give_back(std::move(staging_));
  }
  staging_.buffer.reset();
}

std::span<const std::byte> Readback::wait() {
  if (mapping_ == nullptr) {
    connection_.wait(mapped_);
    connection_.checked([&] {
      mapping_ = wgpu().BufferGetConstMappedRange(staging_.buffer.get(), 0, whole_words());
    });
  }
  return {static_cast<const std::byte*>(mapping_), bytes_};
}

}  // namespace cellwise::webgpu
