#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "cellwise/device.hpp"
#include "runtime/buffer_pool.hpp"
#include "runtime/distributor.hpp"

namespace cellwise::runtime {

class Variants;

/// An open device. Handles and arrays keep it alive; kernels do not.
class DeviceState {
 public:
  DeviceState(std::string name, std::unique_ptr<backends::Backend> backend);
  ~DeviceState();

  const DeviceInfo& info() const { return info_; }
  backends::Backend& backend() const { return *backend_; }
  const ir::Target& target() const { return backend_->description().target; }
  /// Null unless the device is a group.
  Distributor* distributor() const { return kMayBeGroup ? distributor_ : nullptr; }
  BufferPool& pool() { return pool_; }

  /// Whether a launch has ended when it returns, so that its results cost no wait.
  bool is_synchronous() const { return backend_->description().is_synchronous; }
  /// Call it before a launch of this estimated duration. It ends the current submission if the
  /// launch would make that too long.
  void make_room(double seconds);
  /// Holds an ir::FaultRecord of zeros.
  backends::Buffer& blank_fault_record();

  /// Compiled code belongs to the device, because it must not outlive the back end.
  Variants& keep(std::unique_ptr<Variants> variants);
  void drop(const Variants& variants);

 private:
  std::unique_ptr<backends::Backend> backend_;
  Distributor* distributor_;
  DeviceInfo info_;
  BufferPool pool_;
  /// An upper bound on the work in the current submission. A race only moves the point where it
  /// ends.
  std::atomic<double> submission_seconds_ = 0;
  std::mutex mutex_;
  std::unique_ptr<backends::Buffer> blank_fault_record_;
  std::vector<std::unique_ptr<Variants>> compiled_;
};

/// A buffer on loan from a device's pool.
class PooledBuffer {
 public:
  PooledBuffer(std::shared_ptr<DeviceState> device, std::size_t bytes)
      : device_(std::move(device)), allocation_(device_->pool().take(bytes)) {}
  /// Wraps a buffer from outside the pool. It is never returned to the pool.
  PooledBuffer(std::shared_ptr<DeviceState> device, std::unique_ptr<backends::Buffer> borrowed)
      : device_(std::move(device)), allocation_{std::move(borrowed)} {}
  PooledBuffer(const PooledBuffer&) = delete;
  PooledBuffer& operator=(const PooledBuffer&) = delete;
  ~PooledBuffer() {
    if (!is_borrowed()) device_->pool().give_back(std::move(allocation_));
  }

  bool is_placeholder() const { return !allocation_.buffer; }
  bool is_borrowed() const { return allocation_.bytes == 0; }
  const std::shared_ptr<DeviceState>& device() const { return device_; }
  backends::Backend& backend() const { return device_->backend(); }
  backends::Buffer& buffer() const { return *allocation_.buffer; }

 private:
  std::shared_ptr<DeviceState> device_;
  BufferPool::Allocation allocation_;
};

}  // namespace cellwise::runtime
