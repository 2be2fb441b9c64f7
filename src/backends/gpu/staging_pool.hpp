#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

namespace cellwise::backends {

/// Keeps the host-visible buffers of the last few downloads, since pinning memory takes far longer
/// than filling it. A `Staging` has a `size()`.
template <typename Staging>
class StagingPool {
 public:
  std::optional<Staging> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (auto it = idle_.begin(); it != idle_.end(); ++it) {
      if (it->size() < bytes || it->size() > 2 * bytes + kSmall) continue;
      std::optional<Staging> found(std::move(*it));
      idle_bytes_ -= found->size();
      idle_.erase(it);
      return found;
    }
    return std::nullopt;
  }

  void give_back(Staging staging) {
    const std::scoped_lock lock(mutex_);
    idle_bytes_ += staging.size();
    idle_.push_front(std::move(staging));
    while (idle_.size() > kMaxBuffers || (idle_.size() > 1 && idle_bytes_ > kMaxBytes)) {
      idle_bytes_ -= idle_.back().size();
      idle_.pop_back();
    }
  }

 private:
  static constexpr std::size_t kSmall = 4096;
  static constexpr std::size_t kMaxBuffers = 16;
  /// The newest buffer is kept even if it is larger.
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

  std::mutex mutex_;
  /// Newest first.
  std::list<Staging> idle_;
  std::size_t idle_bytes_ = 0;
};

}  // namespace cellwise::backends
