#include <gmock/gmock.h>
#include <wgpu.h>

#include <cellwise/cellwise.hpp>
#include <cellwise/webgpu.hpp>
#include <cstdlib>
#include <iostream>

#include "backends/webgpu/library.hpp"
#include "runtime/access.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
namespace webgpu = cellwise::webgpu;
using cw::testing::expect_error;
using testing::Each;
using testing::ElementsAre;
using webgpu::Owned;

constexpr const char* kScale = R"(
struct Line { factor: f32, offset: i32 }
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> b: array<f32>;
@group(0) @binding(2) var<uniform> line: Line;
@compute @workgroup_size(4)
fn scale(@builtin(global_invocation_id) at: vec3<u32>) {
  if (at.x < arrayLength(&a)) { b[at.x] = a[at.x] * line.factor + f32(line.offset); }
})";

struct Line {
  float factor;
  int offset;
};

const cw::JsKernel& increment() {
  static const auto kernel = cw::js_kernel("function f(a) { return a[this.thread.x] + 1; }");
  return kernel;
}

class WebGpu : public testing::Test {
 protected:
  cw::Device device = cw::testing::shared_device("webgpu");
  webgpu::Shader scale{device, kScale, "scale"};
};

TEST_F(WebGpu, AShaderRunsInOrderWithKernels) {
  const cw::AnyArray a = increment()(device.upload<float>({0, 1, 2, 3, 4}));
  cw::Array<float> b = device.zeros<float>({6});
  const cw::Array<float> before = b;
  scale.dispatch({2}, {webgpu::read(0, a), webgpu::write(1, b), webgpu::uniform(2, Line{10, 300})});
  EXPECT_THAT(increment()(b).read(), ElementsAre(311, 321, 331, 341, 351, 1));
  EXPECT_THAT(before.read(), Each(0));
}

TEST_F(WebGpu, InvalidCommandsAreNeverSubmittedAndSpoilNothing) {
  cw::AnyArray a = increment()(device.upload<float>({1}));
  const auto refused = [&](const std::vector<webgpu::Binding>& bindings, const std::string& part) {
    a = increment()(a);
    expect_error<cw::ArgumentError>([&] { scale.dispatch({1}, bindings); }, {part});
  };
  cw::AnyArray b = device.zeros<float>({1});
  cw::AnyArray elsewhere = cw::testing::shared_device("reference").zeros<float>({1});
  const webgpu::Binding line = webgpu::uniform(2, Line{});
  refused({webgpu::read(0, a), webgpu::write(1, b)}, "bindings");
  refused({webgpu::read(0, a), webgpu::write(1, elsewhere), line}, "another device");
  // Only the finished command buffer shows that one buffer is both read and written.
  refused({webgpu::write(0, b), webgpu::write(1, b), line}, "usage");
  refused({webgpu::read(0, a), webgpu::write(1, b), webgpu::uniform(2, 1.0F)}, "size");
  expect_error<cw::ArgumentError>([&] { scale.dispatch({1 << 30}, {}); }, {"along x"});
  EXPECT_THAT(a.read(), ElementsAre(6));
}

TEST_F(WebGpu, RunsTheManualsShader) {
  const cw::Array<float> a = device.upload<float>({1, 2, 3});
  cw::Array<float> b = device.zeros(3);
#include "manual/devices/your-own-wgsl.inc"
  EXPECT_THAT(b.read(), ElementsAre(10, 20, 30));
}

TEST_F(WebGpu, AShaderNeedsNoBindings) {
  const cw::AnyArray a = increment()(device.upload<float>({1}));
  webgpu::Shader(device, "@compute @workgroup_size(1) fn main() {}").dispatch({1}, {});
  EXPECT_THAT(a.read(), ElementsAre(2));
}

TEST_F(WebGpu, MistakesInShadersAreTheUsers) {
  expect_error<cw::CompileError>([&] { webgpu::Shader(device, "fn main() { oops = 1; }"); },
                                 {"oops"});
  expect_error<cw::CompileError>([&] { webgpu::Shader(device, kScale, "absent"); }, {"absent"});
  expect_error<cw::ArgumentError>(
      [] { webgpu::Shader(cw::testing::shared_device("reference"), kScale); },
      {"not a WebGPU device"});
  const auto kernel = cw::js_kernel({.text = "function f(a) { return broken(a[0]); }",
                                     .natives = {{"broken",
                                                  cw::NativeFunction::Language::Wgsl,
                                                  "fn broken(x: f32) -> f32 { return oops; }",
                                                  {cw::Element{}}}}});
  expect_error<cw::CompileError>([&] { kernel(device.upload<float>({1})); }, {"native", "oops"});
}

TEST(WebGpuErrors, AnAdapterPastTheLastIsNamed) {
  expect_error<cw::DeviceError>([] { cw::Device::open("webgpu:99"); }, {"the last WebGPU adapter"});
}

TEST(WebGpuErrors, AMissingLibraryOnlyMakesTheDeviceUnavailable) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report = [] {
    setenv("CELLWISE_WGPU_LIBRARY", "absent.so", 1);
    std::cerr << cw::Device::list().front().reason;
    std::exit(cw::Device::open().name() == "webgpu" ? 1 : 0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0), "absent.so.*install wgpu-native");
}

struct Texture {
  Texture(const Texture&) = delete;
  explicit Texture(WGPUTexture made) : handle(made) {}
  ~Texture() { wgpuTextureRelease(handle); }

  WGPUTexture handle;
};

/// An application with a device of WebGPU's default limits.
class Adopted : public testing::Test {
 protected:
  Adopted() {
    const WGPUInstanceExtras extras{.chain = {.sType = webgpu::kInstanceExtras},
                                    .backends = WGPUInstanceBackend_Primary};
    const WGPUInstanceDescriptor instance_descriptor{.nextInChain = &extras.chain};
    static WGPUInstance instance = wgpuCreateInstance(&instance_descriptor);
    const auto keep = []<typename Handle>(auto /*status*/, Handle made, WGPUStringView, void* kept,
                                          void*) {
      static_cast<Owned<Handle>*>(kept)->reset(made);
    };
    wgpuInstanceRequestAdapter(instance, nullptr, {nullptr, kSpontaneous, keep, &adapter_});
    const auto ignore = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView, void*, void*) {
    };
    const WGPUDeviceDescriptor descriptor{
        .deviceLostCallbackInfo = {nullptr, kSpontaneous, ignore}};
    wgpuAdapterRequestDevice(adapter_.get(), &descriptor, {nullptr, kSpontaneous, keep, &own});
  }

  // Cellwise cannot wait for a lost device, and Mesa crashes if it is still compiling at exit.
  ~Adopted() override { wgpuDevicePoll(own.get(), 1, nullptr); }

  cw::Device adopt() const { return webgpu::adopt(adapter_.get(), own.get()); }

  Texture texture(WGPUTextureFormat format, std::uint32_t width,
                  WGPUTextureUsage usage = WGPUTextureUsage_CopyDst) const {
    const WGPUTextureDescriptor descriptor{.usage = usage | WGPUTextureUsage_CopySrc,
                                           .dimension = WGPUTextureDimension_2D,
                                           .size = {width, 2, 1},
                                           .format = format,
                                           .mipLevelCount = 1,
                                           .sampleCount = 1};
    return Texture(wgpuDeviceCreateTexture(own.get(), &descriptor));
  }

  std::vector<int> texel(const Texture& texture, std::uint32_t x, std::uint32_t y) const {
    const WGPUBufferDescriptor descriptor{
        .usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, .size = 4};
    const Owned<WGPUBuffer> buffer(wgpuDeviceCreateBuffer(own.get(), &descriptor));
    const Owned<WGPUCommandEncoder> encoder(wgpuDeviceCreateCommandEncoder(own.get(), nullptr));
    const WGPUTexelCopyTextureInfo from{texture.handle, 0, {x, y, 0}, WGPUTextureAspect_All};
    const WGPUTexelCopyBufferInfo to{{0, 256, 1}, buffer.get()};
    const WGPUExtent3D one{1, 1, 1};
    wgpuCommandEncoderCopyTextureToBuffer(encoder.get(), &from, &to, &one);
    const Owned<WGPUCommandBuffer> commands(wgpuCommandEncoderFinish(encoder.get(), nullptr));
    WGPUCommandBuffer handle = commands.get();
    wgpuQueueSubmit(Owned<WGPUQueue>(wgpuDeviceGetQueue(own.get())).get(), 1, &handle);
    wgpuBufferMapAsync(
        buffer.get(), WGPUMapMode_Read, 0, 4,
        {nullptr, kSpontaneous, [](WGPUMapAsyncStatus, WGPUStringView, void*, void*) {}});
    wgpuDevicePoll(own.get(), 1, nullptr);
    const auto* bytes =
        static_cast<const std::uint8_t*>(wgpuBufferGetConstMappedRange(buffer.get(), 0, 4));
    return {bytes, bytes + 4};
  }

  WGPUAdapter own_adapter() const { return adapter_.get(); }

  Owned<WGPUDevice> own;

 private:
  static constexpr WGPUCallbackMode kSpontaneous = WGPUCallbackMode_AllowSpontaneous;

  Owned<WGPUAdapter> adapter_;
};

TEST_F(Adopted, DrawsIntoTheApplicationsTextures) {
  const auto colours =
      cw::js_kernel({.text = "function f() { return [this.thread.x, this.thread.y, 200]; }",
                     .result = cw::Storage::Int32})
          .on(adopt());
  // Rows of 64 pixels need no padding.
  for (const std::uint32_t width : {3, 64, 70}) {
    const Texture rgba = texture(WGPUTextureFormat_RGBA8Unorm, width);
    const Texture bgra = texture(WGPUTextureFormat_BGRA8Unorm, width);
    const cw::AnyArray image = colours.over({2, width})();
    webgpu::draw(image, rgba.handle);
    webgpu::draw(image, bgra.handle, {.alpha = 0.2F});
    EXPECT_THAT(texel(rgba, width - 1, 1), ElementsAre(width - 1, 1, 200, 255));
    EXPECT_THAT(texel(bgra, 2, 0), ElementsAre(200, 0, 2, 51));
  }
}

TEST_F(Adopted, DrawsAsTheManualShows) {
  const int height = 2, width = 1;
  const cw::JsKernel paint = cw::js_kernel("() => 2 * this.thread.y");
  const Texture target = texture(WGPUTextureFormat_RGBA8Unorm, width);
  const auto [adapter, wgpu_device, wgpu_texture] =
      std::tuple(own_adapter(), own.get(), target.handle);
#include "manual/devices/drawing-in-your-application-2.inc"
  EXPECT_THAT(texel(target, 0, 0), ElementsAre(0, 0, 0, 255));
  EXPECT_THAT(texel(target, 0, 1), Each(255));
}

TEST_F(Adopted, RefusesATextureThatDoesNotFit) {
  const cw::Device device = adopt();
  const cw::AnyArray image = device.zeros<float>({2, 4});
  const auto refused = [](const cw::AnyArray& drawn, const Texture& target,
                          const std::string& part) {
    expect_error<cw::ArgumentError>([&] { webgpu::draw(drawn, target.handle); }, {part});
  };
  refused(image, texture(WGPUTextureFormat_RGBA8Unorm, 5), "[2, 5]");
  refused(image, texture(WGPUTextureFormat_R32Float, 4), "rgba8unorm");
  refused(image, texture(WGPUTextureFormat_RGBA8Unorm, 4, WGPUTextureUsage_TextureBinding),
          "CopyDst");
  refused(cw::testing::shared_device("webgpu").zeros<float>({2, 4}),
          texture(WGPUTextureFormat_RGBA8Unorm, 4), "adopt");
  const Texture destroyed = texture(WGPUTextureFormat_RGBA8Unorm, 4);
  wgpuTextureDestroy(destroyed.handle);
  refused(image, destroyed, "destroyed");
  EXPECT_THAT(image.read(), Each(0));
}

TEST_F(Adopted, KeepsToTheApplicationsLimits) {
  expect_error<cw::DeviceError>([&] { adopt().zeros<float>({1 << 26}); }, {"128 MiB"});
}

TEST_F(Adopted, SeesALoopCutShortWhereTheFaultRecordDoesNotFit) {
  const cw::Device device = adopt();
  const auto walk = cw::js_kernel(R"(function walk(a, b, c, d, e, f, g, rounds) {
    let at = a[0] + b[0] + c[0] + d[0] + e[0] + f[0];
    for (let i = 0; i < rounds; i++) at = g[at & 1] + 1;
    return at;
  })");
  const auto after = [&](int rounds) {
    std::vector<cw::Argument> arguments(7, device.upload<int>({1, 0}));
    arguments.emplace_back(rounds);
    return walk.call(arguments)[0].read();
  };
  EXPECT_THAT(after(3), Each(2));
  // Too many for the driver, however far the loop is unrolled.
  constexpr int kMany = 2'000'000;
  if (cw::runtime::Access::backend(device).description().target.faults.cuts_long_loops) {
    expect_error<cw::KernelFault>([&] { after(kMany); }, {"65,535"});
  } else {
    EXPECT_THAT(after(kMany), Each(2));
  }
}

TEST_F(Adopted, ALostDeviceGivesNoNumbers) {
  const cw::Device device = adopt();
  const cw::AnyArray a = device.upload<float>({1});
  const cw::Mapped<float> view = a.map();
  const cw::Pending<float> unread = increment()(a).read_async();
  const cw::AnyArray queued = increment()(a);
  wgpuDeviceDestroy(own.get());
  expect_error<cw::DeviceError>([&] { queued.read(); }, {"lost"});
  expect_error<cw::DeviceError>([&] { unread.get(); }, {"lost"});
  expect_error<cw::DeviceError>([&] { device.finish(); }, {"lost"});
}

}  // namespace
