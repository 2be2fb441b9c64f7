#include "backends/webgpu/connection.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "cellwise/error.hpp"

namespace cellwise::webgpu {

void* Outcome::ticket() const { return new std::shared_ptr<State>(state_); }

void Outcome::settle(void* ticket, bool succeeded) {
  const std::unique_ptr<std::shared_ptr<State>> state(static_cast<std::shared_ptr<State>*>(ticket));
  **state = succeeded ? kSucceeded : kFailed;
}

// Releasing a device waits for it, and wgpu-native aborts if that fails.
Connection::~Connection() {
  if (has_failed() && !backends::drivers_are_gone()) wgpu().DeviceAddRef(device());
}

void Connection::push_scopes() {
  wgpu().DevicePushErrorScope(device(), WGPUErrorFilter_Validation);
  wgpu().DevicePushErrorScope(device(), WGPUErrorFilter_OutOfMemory);
}

std::exception_ptr Connection::pop_scopes() {
  struct Caught {
    WGPUErrorType type = WGPUErrorType_NoError;
    std::string message;
  } caught;
  const auto keep_first = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message,
                             void* kept, void*) {
    Caught& first = *static_cast<Caught*>(kept);
    if (first.type == WGPUErrorType_NoError) first = {type, string_of(message)};
  };
  const WGPUPopErrorScopeCallbackInfo callback{nullptr, WGPUCallbackMode_AllowSpontaneous,
                                               keep_first, &caught};
  wgpu().DevicePopErrorScope(device(), callback);
  wgpu().DevicePopErrorScope(device(), callback);

  if (caught.type == WGPUErrorType_NoError) return nullptr;
  // wgpu-native gives a buffer that cannot be allocated as a validation error.
  if (caught.type == WGPUErrorType_OutOfMemory ||
      caught.message.ends_with("Not enough memory left.\n")) {
    return std::make_exception_ptr(DeviceError("out of memory on the GPU"));
  }
  // An adopted device reports its loss only to the application. We see it as a validation error.
  if (caught.message.ends_with("Parent device is lost\n")) fail(kLost);
  return std::make_exception_ptr(Refusal("WebGPU reports: " + caught.message));
}

void Connection::fail(std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (failure_.empty()) failure_ = std::move(reason);
}

void Connection::throw_if_failed() const {
  if (!failure_.empty()) throw DeviceError(failure_);
}

bool Connection::poll(const Outcome& outcome) {
  if (!outcome.is_settled()) checked([&] { wgpu().DevicePoll(device(), 0, nullptr); });
  return outcome.is_settled();
}

// Polls without blocking, since a blocking poll would keep other threads from submitting. A short
// wait for a GPU spins, because waking up takes longer than a small kernel. A longer wait sleeps
// for a small fraction of the time waited so far.
void Connection::wait(const Outcome& outcome) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kShortestSleep = std::chrono::microseconds(50);
  constexpr Clock::duration kLongestSleep = std::chrono::milliseconds(1);
  for (const Clock::time_point start = Clock::now(); !poll(outcome);) {
    const Clock::duration share = (Clock::now() - start) / 256;
    if (description_.hardware && share < kShortestSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::clamp(share, kShortestSleep, kLongestSleep));
    }
  }
  if (outcome.succeeded()) return;
  checked([] { throw DeviceError("the WebGPU device could not finish its work"); });
}

Owned<WGPUBuffer> Connection::create_buffer(std::size_t bytes, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = bytes};
  Owned<WGPUBuffer> buffer;
  checked([&] { buffer.reset(wgpu().DeviceCreateBuffer(device(), &descriptor)); });
  return buffer;
}

Owned<WGPUBindGroup> Connection::create_bind_group(WGPUBindGroupLayout layout,
                                                   std::span<const WGPUBindGroupEntry> entries) {
  const WGPUBindGroupDescriptor descriptor{
      .layout = layout, .entryCount = entries.size(), .entries = entries.data()};
  Owned<WGPUBindGroup> group;
  checked([&] { group.reset(wgpu().DeviceCreateBindGroup(device(), &descriptor)); });
  return group;
}

Owned<WGPUShaderModule> Connection::create_module(std::string_view source) {
  const WGPUShaderSourceWGSL wgsl{{.sType = WGPUSType_ShaderSourceWGSL}, view_of(source)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &wgsl.chain};
  Owned<WGPUShaderModule> module;
  checked([&] { module.reset(wgpu().DeviceCreateShaderModule(device(), &descriptor)); });
  return module;
}

Owned<WGPUComputePipeline> Connection::create_pipeline(std::string_view source,
                                                       std::string_view entry_point,
                                                       WGPUPipelineLayout layout) try {
  const Owned<WGPUShaderModule> module = create_module(source);
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout, .compute = {.module = module.get(), .entryPoint = view_of(entry_point)}};
  Owned<WGPUComputePipeline> pipeline;
  checked([&] { pipeline.reset(wgpu().DeviceCreateComputePipeline(device(), &descriptor)); });
  return pipeline;
} catch (const Refusal& refusal) {
  throw CompileError(refusal.what());
}

Owned<WGPUComputePipeline> Connection::create_pipeline_concurrently(std::string_view source,
                                                                    WGPUPipelineLayout layout) try {
  const Owned<WGPUShaderModule> module = create_module(source);
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout, .compute = {.module = module.get(), .entryPoint = view_of("main")}};
  const std::scoped_lock one_at_a_time(compiling_);
  std::unique_lock held(mutex_);
  push_scopes();
  held.unlock();
  Owned<WGPUComputePipeline> pipeline(wgpu().DeviceCreateComputePipeline(device(), &descriptor));
  held.lock();
  if (const std::exception_ptr error = pop_scopes()) std::rethrow_exception(error);
  // Another thread's scope may have caught the error. Using a bad pipeline raises it again.
  checked([&] {
    const Owned<WGPUBindGroupLayout> probe(
        wgpu().ComputePipelineGetBindGroupLayout(pipeline.get(), 0));
  });
  return pipeline;
} catch (const Refusal& refusal) {
  throw CompileError(refusal.what());
}

}  // namespace cellwise::webgpu
