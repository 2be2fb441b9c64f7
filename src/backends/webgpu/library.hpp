#pragma once

// wgpu-native, loaded at first use: `wgpu().QueueSubmit(...)` is `wgpuQueueSubmit(...)`.

#include <wgpu.h>

#include <bit>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "backends/gpu/driver_lifetime.hpp"

// clang-format off
#define CELLWISE_WGPU_FUNCTIONS(X) \
  X(CreateInstance) X(InstanceEnumerateAdapters) X(AdapterGetInfo) X(AdapterInfoFreeMembers) \
  X(AdapterGetLimits) X(AdapterHasFeature) X(AdapterRequestDevice) X(DeviceAddRef) \
  X(DeviceGetLimits) X(DeviceGetQueue) X(DeviceHasFeature) X(DevicePoll) X(DevicePushErrorScope) \
  X(DevicePopErrorScope) X(DeviceCreateBuffer) X(DeviceCreateShaderModule) \
  X(DeviceCreateBindGroupLayout) X(DeviceCreatePipelineLayout) X(DeviceCreateComputePipeline) \
  X(DeviceCreateBindGroup) X(DeviceCreateCommandEncoder) X(DeviceCreateQuerySet) \
  X(ComputePipelineGetBindGroupLayout) X(QueueSubmit) X(QueueWriteBuffer) \
  X(QueueOnSubmittedWorkDone) X(QueueGetTimestampPeriod) X(BufferGetSize) X(BufferMapAsync) \
  X(BufferGetConstMappedRange) X(BufferUnmap) X(CommandEncoderBeginComputePass) \
  X(CommandEncoderCopyBufferToBuffer) X(CommandEncoderCopyBufferToTexture) \
  X(CommandEncoderResolveQuerySet) X(CommandEncoderFinish) X(ComputePassEncoderSetPipeline) \
  X(ComputePassEncoderSetBindGroup) X(ComputePassEncoderDispatchWorkgroups) \
  X(ComputePassEncoderEnd) X(TextureGetWidth) X(TextureGetHeight) X(TextureGetFormat) \
  X(TextureGetUsage) X(QueueWriteTexture)

#define CELLWISE_WGPU_OBJECTS(X) \
  X(Instance) X(Adapter) X(Device) X(Queue) X(Buffer) X(ShaderModule) X(BindGroupLayout) \
  X(PipelineLayout) X(ComputePipeline) X(BindGroup) X(CommandEncoder) X(ComputePassEncoder) \
  X(CommandBuffer) X(QuerySet)
// clang-format on

namespace cellwise::webgpu {

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CELLWISE_FUNCTION(name) decltype(&wgpu##name) name = nullptr;
#define CELLWISE_OBJECT(name) CELLWISE_FUNCTION(name##Release)
  CELLWISE_WGPU_FUNCTIONS(CELLWISE_FUNCTION)
  CELLWISE_WGPU_OBJECTS(CELLWISE_OBJECT)
#undef CELLWISE_FUNCTION
#undef CELLWISE_OBJECT
};

/// Throws a DeviceError with the reason and the remedy if the library cannot be loaded.
const Library& wgpu();

struct Release {
#define CELLWISE_OBJECT(name)                                        \
  void operator()(WGPU##name object) const {                         \
    if (!backends::drivers_are_gone()) wgpu().name##Release(object); \
  }
  CELLWISE_WGPU_OBJECTS(CELLWISE_OBJECT)
#undef CELLWISE_OBJECT
};

/// One reference to an object. Queued work holds references of its own.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// wgpu.h extends webgpu.h's enumeration with one of its own.
inline constexpr auto kInstanceExtras = std::bit_cast<WGPUSType>(WGPUSType_InstanceExtras);

inline WGPUStringView view_of(std::string_view text) { return {text.data(), text.size()}; }

inline std::string string_of(WGPUStringView view) {
  if (view.data == nullptr) return {};
  return view.length == WGPU_STRLEN ? view.data : std::string(view.data, view.length);
}

}  // namespace cellwise::webgpu
