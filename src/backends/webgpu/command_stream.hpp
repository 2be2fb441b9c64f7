#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "backends/webgpu/connection.hpp"

namespace cellwise::webgpu {

/// Gathers work into batches, since a submission costs as much as dozens of dispatches. A batch is
/// one command buffer, with one write of all its dispatches' uniforms.
///
/// The methods that queue or wait must be called within Connection::checked.
class CommandStream {
 public:
  explicit CommandStream(Connection& connection);

  Connection& connection() const { return connection_; }
  /// Bind groups for `dispatch` hold this buffer last, with a dynamic offset.
  WGPUBuffer uniforms() const { return uniforms_.get(); }

  void dispatch(WGPUComputePipeline pipeline, WGPUBindGroup group,
                std::span<const std::int32_t> uniforms, const ir::Extent3& groups);
  void write(WGPUBuffer to, std::span<const std::byte> data);
  void copy(WGPUBuffer to, WGPUBuffer from, std::size_t bytes);
  /// Records a GPU timestamp once all earlier work is done.
  void stamp(WGPUQuerySet queries, std::uint32_t index);
  /// For commands outside passes.
  WGPUCommandEncoder encoder();

  void submit();
  /// Submits possibly invalid commands in a batch of their own, so that a failure loses no other
  /// work.
  void submit_alone(const std::function<void(WGPUCommandEncoder)>& record);

  /// Completes when the last submission has ended.
  Outcome last_submission() const { return submissions_.back(); }
  bool is_idle() { return connection_.poll(submissions_.back()); }

 private:
  void end_pass();
  /// Throws, and submits nothing, where the commands are invalid: wgpu-native would abort.
  void submit_encoder();
  void note_submission();

  Connection& connection_;
  Owned<WGPUBuffer> uniforms_;
  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPUComputePassEncoder> pass_;
  std::vector<std::int32_t> words_;
  int commands_ = 0;
  /// The most recent submissions, oldest first.
  std::deque<Outcome> submissions_;
};

}  // namespace cellwise::webgpu
