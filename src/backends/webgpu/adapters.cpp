// Finds adapters, and opens or adopts the device of a Connection.

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/gpu/shader_device.hpp"
#include "backends/webgpu/connection.hpp"
#include "cellwise/error.hpp"
#include "system/system.hpp"

namespace cellwise::webgpu {
namespace {

const auto kDoubles = static_cast<WGPUFeatureName>(WGPUNativeFeature_ShaderF64);
const auto kLongs = static_cast<WGPUFeatureName>(WGPUNativeFeature_ShaderInt64);
const auto kSubgroups = static_cast<WGPUFeatureName>(WGPUNativeFeature_Subgroup);

struct AdapterFacts {
  WGPUAdapterType type;
  std::string model;
  std::string driver;
};

AdapterFacts facts_of(WGPUAdapter adapter) {
  WGPUAdapterInfo info{};
  wgpu().AdapterGetInfo(adapter, &info);
  AdapterFacts facts{info.adapterType, string_of(info.device),
                     string_of(info.vendor) + " " + string_of(info.description)};
  wgpu().AdapterInfoFreeMembers(info);
  return facts;
}

WGPUInstance create_instance() {
  // wgpu's OpenGL back end is left out: it is slower than gles31, and disturbs EGL's state.
  const WGPUInstanceExtras extras{.chain = {.sType = kInstanceExtras},
                                  .backends = WGPUInstanceBackend_Primary,
                                  .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  system::hush_vulkan();
  return wgpu().CreateInstance(&descriptor);
}

/// Lists the adapters, best first.
std::vector<Owned<WGPUAdapter>> find_adapters() {
  // The instance is never released. That would unload the drivers, and some of them crash then.
  static WGPUInstance instance = create_instance();

  std::vector<WGPUAdapter> handles(wgpu().InstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (!handles.empty()) wgpu().InstanceEnumerateAdapters(instance, nullptr, handles.data());
  std::vector<Owned<WGPUAdapter>> adapters;
  for (const WGPUAdapterType type : {WGPUAdapterType_DiscreteGPU, WGPUAdapterType_IntegratedGPU,
                                     WGPUAdapterType_Unknown, WGPUAdapterType_CPU}) {
    for (WGPUAdapter& handle : handles) {
      if (handle != nullptr && facts_of(handle).type == type) {
        adapters.emplace_back(std::exchange(handle, nullptr));
      }
    }
  }
  return adapters;
}

/// wgpu-native tells neither the size of a subgroup nor which threads form one. With these drivers,
/// so many successive threads do.
int least_subgroup(ir::targets::Driver driver) {
  using enum ir::targets::Driver;
  return driver == Nvidia ? 32 : driver == MesaSoftware ? 4 : 1;
}

}  // namespace

Connection::Connection(int adapter) {
  backends::claim_drivers();
  const std::vector<Owned<WGPUAdapter>> adapters = find_adapters();
  if (adapters.empty()) {
    throw DeviceError(
        "WebGPU finds no adapter; install the Vulkan loader and your GPU's driver (on Debian: "
        "apt-get install libvulkan1 mesa-vulkan-drivers)");
  }
  if (adapter >= std::ssize(adapters)) {
    throw DeviceError(fmt::format("the last WebGPU adapter is number {}", adapters.size() - 1));
  }
  request_device(adapters[adapter].get());
  describe(adapters[adapter].get());
}

Connection::Connection(WGPUAdapter adapter, WGPUDevice device) : adopted_(true) {
  if (adapter == nullptr || device == nullptr) {
    throw ArgumentError("adopting needs a WGPUDevice and the WGPUAdapter that gave it, not null");
  }
  backends::claim_drivers();
  wgpu().DeviceAddRef(device);
  device_.reset(device);
  describe(adapter);
}

void Connection::request_device(WGPUAdapter adapter) {
  const auto on_lost = [](const WGPUDevice*, auto /*kind*/, WGPUStringView message, void* self,
                          void*) {
    static_cast<Connection*>(self)->fail(fmt::format("{}: {}", kLost, string_of(message)));
  };
  const auto on_opened = [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message,
                            void* self, void* reason) {
    static_cast<Connection*>(self)->device_.reset(device);
    *static_cast<std::string*>(reason) = string_of(message);
  };

  wgpu().AdapterGetLimits(adapter, &limits_);
  std::vector features{WGPUFeatureName_TimestampQuery, kDoubles, kLongs, kSubgroups};
  std::erase_if(features,
                [&](WGPUFeatureName each) { return !wgpu().AdapterHasFeature(adapter, each); });
  // Without these two callbacks, wgpu-native aborts.
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = features.size(),
      .requiredFeatures = features.data(),
      .requiredLimits = &limits_,
      .deviceLostCallbackInfo = {nullptr, WGPUCallbackMode_AllowSpontaneous, on_lost, this},
      .uncapturedErrorCallbackInfo = {nullptr, on_lost, this}};
  std::string reason;
  // wgpu-native answers before it returns, here and for error scopes.
  wgpu().AdapterRequestDevice(
      adapter, &descriptor, {nullptr, WGPUCallbackMode_AllowSpontaneous, on_opened, this, &reason});
  if (!device_) throw DeviceError("the WebGPU adapter gives no device: " + reason);
}

void Connection::describe(WGPUAdapter adapter) {
  queue_.reset(wgpu().DeviceGetQueue(device()));
  wgpu().DeviceGetLimits(device(), &limits_);
  // The formulas for doubles work on their bits, so it takes both.
  const bool has_64_bits =
      wgpu().DeviceHasFeature(device(), kDoubles) && wgpu().DeviceHasFeature(device(), kLongs);
  const bool has_subgroups = wgpu().DeviceHasFeature(device(), kSubgroups);
  AdapterFacts facts = facts_of(adapter);
  description_ = backends::describe_adapter(
      ir::targets::webgpu(), std::move(facts.model),
      // An adopted device may have any limits, and schedules depend on them.
      fmt::format("{}; {} threads, {} shared bytes, {} buffers, {} bits{}", facts.driver,
                  limits_.maxComputeInvocationsPerWorkgroup, limits_.maxComputeWorkgroupStorageSize,
                  limits_.maxStorageBuffersPerShaderStage, has_64_bits ? 64 : 32,
                  has_subgroups ? ", subgroups" : ""),
      facts.type != WGPUAdapterType_CPU);
  description_.max_buffer_bytes =
      std::min(limits_.maxStorageBufferBindingSize, limits_.maxBufferSize) / 32 * 32;
  ir::Target& target = description_.target;
  target.max_group_threads = static_cast<int>(
      std::min(limits_.maxComputeInvocationsPerWorkgroup, limits_.maxComputeWorkgroupSizeX));
  target.faults.stalls_on_long_arrays = description_.driver == ir::targets::Driver::MesaSoftware;
  target.has_64_bits = has_64_bits;
  if (has_subgroups) target.exchange_lanes = least_subgroup(description_.driver);
  target.max_variable_bytes = ir::Target::kUnlimited;
  target.max_shared_bytes = static_cast<int>(limits_.maxComputeWorkgroupStorageSize);
  // The bind group also holds the uniforms.
  target.max_buffers = static_cast<int>(std::min(
      {limits_.maxStorageBuffersPerShaderStage, limits_.maxBindingsPerBindGroup - 1, 1U << 16}));
}

}  // namespace cellwise::webgpu
