#pragma once

#include <memory>

#include "backends/backend.hpp"

struct WGPUAdapterImpl;
struct WGPUBufferImpl;
struct WGPUDeviceImpl;

namespace cellwise::webgpu {
class CommandStream;
}

namespace cellwise::backends {

/// Adapters count from 0, the best first.
std::unique_ptr<Backend> open_webgpu(int adapter);

std::unique_ptr<Backend> adopt_webgpu(WGPUAdapterImpl* adapter, WGPUDeviceImpl* device);

/// Null for another kind of back end.
webgpu::CommandStream* webgpu_stream_of(Backend& backend);

/// `buffer` must come from one of these back ends.
WGPUBufferImpl* webgpu_buffer_of(Buffer& buffer);

}  // namespace cellwise::backends
