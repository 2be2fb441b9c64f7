#include "backends/webgpu/command_stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace cellwise::webgpu {
namespace {

constexpr int kBatchCommands = 128;
constexpr std::size_t kBatchWords = 16384;
/// Bounds the memory of a program that queues faster than the GPU works.
constexpr std::size_t kMaxSubmissions = 32;

}  // namespace

CommandStream::CommandStream(Connection& connection)
    : connection_(connection),
      uniforms_(connection.create_buffer(kBatchWords * 4,
                                         WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst)) {
  connection.checked([&] { note_submission(); });
}

WGPUCommandEncoder CommandStream::encoder() {
  end_pass();
  if (!encoder_) encoder_.reset(wgpu().DeviceCreateCommandEncoder(connection_.device(), nullptr));
  return encoder_.get();
}

void CommandStream::end_pass() {
  if (pass_) wgpu().ComputePassEncoderEnd(pass_.get());
  pass_.reset();
}

void CommandStream::dispatch(WGPUComputePipeline pipeline, WGPUBindGroup group,
                             std::span<const std::int32_t> uniforms, const ir::Extent3& groups) {
  if (words_.size() + uniforms.size() > kBatchWords) submit();
  const auto offset = static_cast<std::uint32_t>(words_.size() * 4);
  const std::size_t alignment =
      std::max(connection_.limits().minUniformBufferOffsetAlignment / 4, 1U);
  words_.insert(words_.end(), uniforms.begin(), uniforms.end());
  words_.resize((words_.size() + alignment - 1) / alignment * alignment);

  if (!pass_) pass_.reset(wgpu().CommandEncoderBeginComputePass(encoder(), nullptr));
  wgpu().ComputePassEncoderSetPipeline(pass_.get(), pipeline);
  wgpu().ComputePassEncoderSetBindGroup(pass_.get(), 0, group, 1, &offset);
  wgpu().ComputePassEncoderDispatchWorkgroups(pass_.get(), groups[0], groups[1], groups[2]);
  if (++commands_ >= kBatchCommands) submit();
}

void CommandStream::write(WGPUBuffer to, std::span<const std::byte> data) {
  // A queue write runs before the next submission, so submit the batch that needs the old contents.
  submit();
  const std::size_t whole = data.size() / 4 * 4;
  if (whole > 0) wgpu().QueueWriteBuffer(connection_.queue(), to, 0, data.data(), whole);
  if (whole < data.size()) {
    std::array<std::byte, 4> last{};
    std::ranges::copy(data.subspan(whole), last.begin());
    wgpu().QueueWriteBuffer(connection_.queue(), to, whole, last.data(), last.size());
  }
  // Start a batch, so that there is a submission to free the write's staging memory.
  encoder();
}

void CommandStream::copy(WGPUBuffer to, WGPUBuffer from, std::size_t bytes) {
  wgpu().CommandEncoderCopyBufferToBuffer(encoder(), from, 0, to, 0, (bytes + 3) / 4 * 4);
  if (++commands_ >= kBatchCommands) submit();
}

void CommandStream::stamp(WGPUQuerySet queries, std::uint32_t index) {
  const WGPUComputePassTimestampWrites writes{queries, WGPU_QUERY_SET_INDEX_UNDEFINED, index};
  const WGPUComputePassDescriptor descriptor{.timestampWrites = &writes};
  pass_.reset(wgpu().CommandEncoderBeginComputePass(encoder(), &descriptor));
  end_pass();
}

void CommandStream::submit() {
  if (!encoder_) return;
  try {
    submit_encoder();
  } catch (const DeviceError& error) {
    connection_.fail(std::string("queued work failed, so this device's arrays are lost: ") +
                     error.what());
    throw;
  }
}

void CommandStream::submit_alone(const std::function<void(WGPUCommandEncoder)>& record) {
  submit();
  try {
    connection_.checked([&] { record(encoder()); });
  } catch (...) {
    encoder_.reset();
    throw;
  }
  submit_encoder();
}

void CommandStream::submit_encoder() {
  Owned<WGPUCommandBuffer> commands;
  commands_ = 0;
  connection_.checked([&] {
    end_pass();
    commands.reset(wgpu().CommandEncoderFinish(encoder_.get(), nullptr));
    encoder_.reset();
    if (words_.empty()) return;
    wgpu().QueueWriteBuffer(connection_.queue(), uniforms(), 0, words_.data(), words_.size() * 4);
    words_.clear();
  });
  WGPUCommandBuffer handle = commands.get();
  wgpu().QueueSubmit(connection_.queue(), 1, &handle);
  note_submission();
}

void CommandStream::note_submission() {
  const auto on_done = [](WGPUQueueWorkDoneStatus status, void* ticket, void*) {
    Outcome::settle(ticket, status == WGPUQueueWorkDoneStatus_Success);
  };
  wgpu().QueueOnSubmittedWorkDone(
      connection_.queue(),
      {nullptr, WGPUCallbackMode_AllowSpontaneous, on_done, submissions_.emplace_back().ticket()});
  if (submissions_.size() <= kMaxSubmissions) return;
  connection_.wait(submissions_.front());
  submissions_.pop_front();
}

}  // namespace cellwise::webgpu
