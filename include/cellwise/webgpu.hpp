#pragma once

// Your own WGSL on Cellwise arrays, and Cellwise on your own WebGPU device. See docs/devices.md.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cellwise/device.hpp"
#include "cellwise/dispatch.hpp"
#include "cellwise/pixels.hpp"

// What webgpu.h's WGPUAdapter, WGPUDevice and WGPUTexture point to.
struct WGPUAdapterImpl;
struct WGPUDeviceImpl;
struct WGPUTextureImpl;

#pragma GCC visibility push(default)
namespace cellwise::webgpu {

/// A device on the application's WGPUDevice, which must come from wgpu-native 27 and from this
/// adapter. Do not use the WGPUDevice on one thread while Cellwise uses it on another.
Device adopt(WGPUAdapterImpl* adapter, WGPUDeviceImpl* device);

/// Draws the image as `cellwise::draw` does, into a texture of the same size on the image's adopted
/// device, and submits the work. The texture is `rgba8unorm` or `bgra8unorm`, which overrides
/// `options.format`, and has the usage `CopyDst`.
void draw(const AnyArray& image, WGPUTextureImpl* texture, DrawOptions options = {});

/// What a dispatch puts at `@group(0) @binding(point)`. The functions below make them.
struct Binding {
  int point = 0;
  detail::ArrayUse array{};
  std::vector<std::byte> uniform{};
};

/// For `var<storage, read>`.
inline Binding read(int point, AnyArray array) { return {point, {.read = std::move(array)}}; }
/// For `var<storage, read_write>`. Other copies of the array keep the old contents.
inline Binding write(int point, AnyArray& array) { return {point, {.written = &array}}; }

/// For `var<uniform>`. The value must be laid out as WGSL lays out its type.
template <typename T>
  requires std::is_trivially_copyable_v<T>
Binding uniform(int point, const T& value) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(&value, 1));
  return {point, {}, {bytes.begin(), bytes.end()}};
}

/// A compute shader on a `webgpu` device. Copies share it.
class Shader {
 public:
  /// Throws a CompileError with the compiler's log.
  Shader(const Device& device, std::string_view source, std::string_view entry_point = "main");

  /// Queues the shader, in order with kernels. Bindings that do not match those that it uses are an
  /// ArgumentError.
  void dispatch(const Groups& groups, const std::vector<Binding>& bindings) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

}  // namespace cellwise::webgpu
#pragma GCC visibility pop
