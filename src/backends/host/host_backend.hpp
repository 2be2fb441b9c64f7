#pragma once

#include "backends/backend.hpp"

namespace cellwise::backends {

/// The memory half of a back end whose buffers are ordinary memory, and whose launches have ended
/// when they return.
class HostBackend : public Backend {
 public:
  /// Buffers begin on a cache line, which is also the widest vector.
  static constexpr std::size_t kAlignment = 64;

  static std::byte* bytes_of(Buffer& buffer);
  static std::byte* address_of(Buffer* buffer) {
    return buffer != nullptr ? bytes_of(*buffer) : nullptr;
  }
  static std::vector<std::byte*> addresses_of(std::span<Buffer* const> buffers);
  /// Wraps `bytes` as a read-only buffer without copying. Returns null if they are misaligned.
  static std::unique_ptr<Buffer> view(std::span<const std::byte> bytes, std::size_t alignment);

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override;
  void upload(Buffer& to, std::span<const std::byte> data) override;
  void copy(Buffer& to, Buffer& from, std::size_t bytes) override;
  std::unique_ptr<Download> download(Buffer& from, std::size_t bytes) override;
  double time(const std::function<void()>& enqueue) override;
  void finish() override {}
};

}  // namespace cellwise::backends
