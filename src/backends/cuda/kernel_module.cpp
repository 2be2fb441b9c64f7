#include "backends/cuda/kernel_module.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "backends/archive.hpp"
#include "backends/cuda/device_memory.hpp"
#include "backends/gpu/shader_device.hpp"
#include "codegen/ptx.hpp"

namespace cellwise::cuda {
namespace {

constexpr int kErrorLog = 5;
constexpr int kErrorLogBytes = 6;
constexpr int kInputIsPtx = 1;
constexpr int kMostDynamicSharedBytes = 8;
constexpr ir::Extent3 kMostGroups{std::numeric_limits<int>::max(), 65535, 65535};

}  // namespace

KernelImage assemble(const ir::Function& program, int capability) {
  std::string ptx = codegen::print_ptx(program, capability);
  std::array<char, 4096> log{};
  std::array options{kErrorLog, kErrorLogBytes};
  std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size() - 1)};
  CUlinkState_st* link = nullptr;
  check(driver().LinkCreate(options.size(), options.data(), values.data(), &link),
        "start its compiler");
  const std::unique_ptr<CUlinkState_st, decltype(Library::LinkDestroy)> owner(link,
                                                                              driver().LinkDestroy);

  void* cubin = nullptr;
  std::size_t bytes = 0;
  Result result = driver().LinkAddData(link, kInputIsPtx, ptx.data(), ptx.size() + 1, "kernel", 0,
                                       nullptr, nullptr);
  if (result == Result::Success) result = driver().LinkComplete(link, &cubin, &bytes);
  if (result != Result::Success && log[0] != '\0') backends::throw_refused(program, log.data());
  check(result, "compile a kernel");
  const auto* first = static_cast<const std::byte*>(cubin);
  return {codegen::ptx_entry(program),
          codegen::plan_launch(program),
          codegen::ptx_tile_bytes(program),
          {first, first + bytes}};
}

KernelModule::KernelModule(const Context& context, LaunchQueue& queue, KernelImage image)
    : context_(context), queue_(queue), image_(std::move(image)) {
  check(driver().ModuleLoadData(&module_, image_.cubin.data()), "load a kernel");
  Result result = driver().ModuleGetFunction(&function_, module_, image_.entry.c_str());
  if (result == Result::Success && image_.tile_bytes > 0)
    result = driver().FuncSetAttribute(function_, kMostDynamicSharedBytes, image_.tile_bytes);
  if (result == Result::Success) return;
  driver().ModuleUnload(module_);
  fail(result, "load a kernel");
}

KernelModule::~KernelModule() {
  release(context_, [this] {
    queue_.forget(function_);
    driver().StreamSynchronize(queue_.stream());
    driver().ModuleUnload(module_);
  });
}

std::vector<std::byte> KernelModule::binary() const {
  return backends::pack(image_.entry, image_.plan, image_.tile_bytes, image_.cubin);
}

KernelImage KernelModule::image_in(std::span<const std::byte> binary) {
  KernelImage image;
  backends::unpack(binary, image.entry, image.plan, image.tile_bytes, image.cubin);
  return image;
}

void KernelModule::launch(const backends::Launch& launch) {
  constexpr std::size_t kAddressWords = sizeof(Address) / sizeof(std::int32_t);
  const codegen::LaunchPlan& plan = image_.plan;
  // It keeps its memory from launch to launch, which a small one would notice.
  thread_local Dispatch dispatch;
  dispatch.function = function_;
  dispatch.threads = plan.group.threads;
  dispatch.shared_bytes = image_.tile_bytes;
  const std::size_t uniform_words = std::size_t{4} * plan.uniform_vectors;
  dispatch.parameter.assign(kAddressWords * plan.bindings.size() + uniform_words, 0);
  std::int32_t* next = dispatch.parameter.data();
  for (const codegen::Binding& binding : plan.bindings) {
    const Address address = DeviceMemory::address_of(backends::bound_buffer(binding, launch));
    std::memcpy(std::exchange(next, next + kAddressWords), &address, sizeof address);
  }
  const auto [begin, end] = backends::groups_of(plan, launch);
  std::copy_n(launch.uniforms.begin(), plan.first_group_slot, next);
  for_each_dispatch(plan, {next, uniform_words}, begin, end, kMostGroups,
                    [&](const ir::Extent3& groups) {
                      dispatch.groups = groups;
                      queue_.add(dispatch);
                    });
}

}  // namespace cellwise::cuda
