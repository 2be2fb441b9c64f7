#pragma once

#include "backends/backend.hpp"
#include "backends/gpu/staging_pool.hpp"
#include "backends/webgpu/command_stream.hpp"

namespace cellwise::webgpu {

/// A buffer that the host can map.
struct Staging {
  Owned<WGPUBuffer> buffer;

  std::size_t size() const { return wgpu().BufferGetSize(buffer.get()); }
};

class Readback final : public backends::Download {
 public:
  /// Submits the copy, and all that was queued before it.
  Readback(CommandStream& stream, backends::StagingPool<Staging>& pool, WGPUBuffer from,
           std::size_t bytes);
  ~Readback() override;

  bool ready() override { return connection_.poll(mapped_); }
  std::span<const std::byte> wait() override;

 private:
  std::size_t whole_words() const { return (bytes_ + 3) / 4 * 4; }

  Connection& connection_;
  backends::StagingPool<Staging>& pool_;
  std::size_t bytes_;
  Staging staging_;
  Outcome mapped_;
  const void* mapping_ = nullptr;
};

}  // namespace cellwise::webgpu
