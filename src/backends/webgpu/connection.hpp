#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "backends/backend.hpp"
#include "backends/webgpu/library.hpp"
#include "cellwise/error.hpp"

namespace cellwise::webgpu {

/// A call that failed WebGPU's validation, and so did nothing.
class Refusal : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The result of an asynchronous call. Its callback may run on any thread, at any later time.
class Outcome {
 public:
  /// A callback's user data, which it must pass to `settle`.
  void* ticket() const;
  static void settle(void* ticket, bool succeeded);

  bool is_settled() const { return *state_ != kPending; }
  bool succeeded() const { return *state_ == kSucceeded; }

 private:
  using State = std::atomic<int>;
  static constexpr int kPending = 0, kSucceeded = 1, kFailed = 2;

  std::shared_ptr<State> state_ = std::make_shared<State>(kPending);
};

/// An open WGPUDevice, whose errors become exceptions. It may be used from any thread.
class Connection {
 public:
  /// Opens the adapter with this number, counting from the best, with all of its limits.
  explicit Connection(int adapter);
  /// Adopts the application's device.
  Connection(WGPUAdapter adapter, WGPUDevice device);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  WGPUDevice device() const { return device_.get(); }
  WGPUQueue queue() const { return queue_.get(); }
  bool is_adopted() const { return adopted_; }
  const WGPULimits& limits() const { return limits_; }
  const backends::Description& description() const { return description_; }

  /// Runs `calls` under the lock and within error scopes, and throws the first error as a
  /// DeviceError.
  template <typename Calls>
  void checked(const Calls& calls) {
    backends::require_own_drivers();
    const std::scoped_lock lock(mutex_);
    throw_if_failed();
    push_scopes();
    try {
      calls();
    } catch (...) {
      pop_scopes();
      throw;
    }
    const std::exception_ptr error = pop_scopes();
    throw_if_failed();
    if (error) std::rethrow_exception(error);
  }

  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  /// Records a failure that may have corrupted arrays. Every later call reports it.
  void fail(std::string reason);
  /// The caller must hold the lock.
  bool has_failed() const { return !failure_.empty(); }

  /// Runs the callbacks that are due, and says whether that settled the outcome.
  bool poll(const Outcome& outcome);
  /// Throws if the outcome is a failure.
  void wait(const Outcome& outcome);

  Owned<WGPUBuffer> create_buffer(std::size_t bytes, WGPUBufferUsage usage);
  Owned<WGPUBindGroup> create_bind_group(WGPUBindGroupLayout layout,
                                         std::span<const WGPUBindGroupEntry> entries);
  /// Throws a CompileError with the log. A null `layout` is derived from the shader.
  Owned<WGPUComputePipeline> create_pipeline(std::string_view source, std::string_view entry_point,
                                             WGPUPipelineLayout layout);
  /// The same, but other threads can use the device while the driver compiles. The caller must not
  /// hold the lock.
  Owned<WGPUComputePipeline> create_pipeline_concurrently(std::string_view source,
                                                          WGPUPipelineLayout layout);

 private:
  static constexpr const char* kLost = "the WebGPU device was lost, and its arrays with it";

  void request_device(WGPUAdapter adapter);
  void describe(WGPUAdapter adapter);
  Owned<WGPUShaderModule> create_module(std::string_view source);
  void push_scopes();
  std::exception_ptr pop_scopes();
  void throw_if_failed() const;

  /// Error scopes belong to the device, and not to a thread.
  std::recursive_mutex mutex_;
  /// Serialises `create_pipeline_concurrently`, whose error scopes stay open without `mutex_`.
  std::mutex compiling_;
  std::string failure_;
  bool adopted_ = false;
  WGPULimits limits_{};
  backends::Description description_;
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

}  // namespace cellwise::webgpu
