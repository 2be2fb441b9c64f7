#pragma once

// Copies between the host and the GPU. They go through pinned memory, which the GPU reads and
// writes by itself, so that the host need not wait for earlier work.

#include <deque>
#include <span>

#include "backends/cuda/launch_queue.hpp"
#include "backends/gpu/staging_pool.hpp"

namespace cellwise::cuda {

/// Pinned memory, and the end of the last copy that used it.
class Pinned {
 public:
  Pinned(const Context& context, std::size_t bytes);

  std::size_t size() const { return bytes_; }
  std::byte* data() const { return memory_.get(); }
  const Event& copied() const { return *copied_; }

 private:
  std::size_t bytes_;
  std::shared_ptr<std::byte> memory_;
  std::unique_ptr<Event> copied_;
};

/// Its methods need the context to be current.
class Transfers {
 public:
  Transfers(const Context& context, LaunchQueue& queue) : context_(context), queue_(queue) {}

  void upload(Address to, std::span<const std::byte> data);
  std::unique_ptr<backends::Download> download(Address from, std::size_t bytes);

 private:
  class Readback;

  const Context& context_;
  LaunchQueue& queue_;
  std::mutex mutex_;
  /// The least lately used first.
  std::deque<Pinned> upload_pieces_;
  backends::StagingPool<Pinned> readbacks_;
};

}  // namespace cellwise::cuda
