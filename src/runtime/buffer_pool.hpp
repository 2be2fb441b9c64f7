#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/backend.hpp"

namespace cellwise::runtime {

/// Keeps the most recently freed buffers for the next arrays of about their size. A buffer may be
/// reused while queued work still reads it, since a back end runs its work in order.
class BufferPool {
 public:
  static constexpr std::size_t kMaxIdleBuffers = 64;
  /// The newest buffer is kept even if it is larger.
  static constexpr std::size_t kMaxIdleBytes = std::size_t{2} << 30;

  struct Allocation {
    std::unique_ptr<backends::Buffer> buffer;
    std::size_t bytes = 0;
  };

  explicit BufferPool(backends::Backend& backend);

  Allocation take(std::size_t bytes);
  void give_back(Allocation allocation) noexcept;
  /// How many requests found no idle buffer, and allocated a new one.
  std::size_t allocations() const { return allocations_; }

 private:
  Allocation take_idle(std::size_t bytes);
  void release_idle();

  backends::Backend& backend_;
  std::mutex mutex_;
  /// Oldest first.
  std::vector<Allocation> idle_;
  std::size_t idle_bytes_ = 0;
  std::atomic<std::size_t> allocations_ = 0;
};

}  // namespace cellwise::runtime
