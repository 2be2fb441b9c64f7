#pragma once

#include <deque>

#include "backends/cuda/launch_queue.hpp"

namespace cellwise::cuda {

/// The GPU's memory, which is taken and given back in the stream's order, with no wait.
class DeviceMemory {
 public:
  DeviceMemory(const Context& context, LaunchQueue& queue);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  std::unique_ptr<backends::Buffer> allocate(std::size_t bytes);
  /// As `Interchange::wrap`.
  std::unique_ptr<backends::Buffer> wrap(Address address, std::shared_ptr<const void> owner);
  /// Lets go of the owners whose memory no queued work reads.
  void release_owners();

  static Address address_of(backends::Buffer& buffer);

 private:
  class Block;

  /// The owner of borrowed memory, and the end of the work that may read it.
  struct Loan {
    std::shared_ptr<const void> owner;
    std::unique_ptr<Event> end;
  };

  void free(Address address);
  void hold_until_idle(const std::shared_ptr<const void>& owner);

  const Context& context_;
  LaunchQueue& queue_;
  std::size_t total_bytes_ = 0;
  /// Null on a GPU that has none, where freeing waits for all work.
  CUmemPoolHandle_st* pool_ = nullptr;
  std::mutex mutex_;
  std::deque<Loan> loans_;
  std::vector<std::unique_ptr<Event>> spare_events_;
};

}  // namespace cellwise::cuda
