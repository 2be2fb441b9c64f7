#include "runtime/device_table.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "backends/reference/reference_backend.hpp"
#include "cellwise/error.hpp"
#include "runtime/group/open_group.hpp"

#ifdef CELLWISE_HAS_CPU
#include "backends/cpu/cpu_backend.hpp"
#endif
#ifdef CELLWISE_HAS_CUDA
#include "backends/cuda/cuda_backend.hpp"
#endif
#ifdef CELLWISE_HAS_GLES
#include "backends/gles/fragment_backend.hpp"
#include "backends/gles/gles_backend.hpp"
#endif
#ifdef CELLWISE_HAS_WEBGPU
#include "backends/webgpu/webgpu_backend.hpp"
#endif

namespace cellwise::runtime {
namespace {

using Opened = std::unique_ptr<backends::Backend>;

[[maybe_unused]] Opened left_out(std::string_view remedy) {
  throw DeviceError(fmt::format("this build of Cellwise leaves it out; {}", remedy));
}

void require_plain(std::string_view variety) {
  if (!variety.empty()) throw DeviceError("its name takes nothing after a colon");
}

int number_in(std::string_view variety, std::string_view example) {
  int number = 0;
  const char* end = std::to_address(variety.end());
  const auto parsed = std::from_chars(std::to_address(variety.begin()), end, number);
  if (!variety.empty() && (parsed.ec != std::errc{} || parsed.ptr != end || number < 0)) {
    throw DeviceError(fmt::format("what follows the colon must be {}", example));
  }
  return number;
}

Opened cuda(std::string_view variety) {
  [[maybe_unused]] const int ordinal = number_in(variety, "a GPU's number, as in cuda:1");
#ifdef CELLWISE_HAS_CUDA
  return backends::open_cuda(ordinal);
#else
  return left_out("build with -DCELLWISE_CUDA=ON");
#endif
}

Opened webgpu(std::string_view variety) {
  [[maybe_unused]] const int adapter = number_in(variety, "an adapter's number, as in webgpu:1");
#ifdef CELLWISE_HAS_WEBGPU
  return backends::open_webgpu(adapter);
#else
  return left_out("install wgpu-native and build with -DCELLWISE_WEBGPU=ON");
#endif
}

Opened gles31(std::string_view variety) {
  require_plain(variety);
#ifdef CELLWISE_HAS_GLES
  return backends::open_gles31();
#else
  return left_out("build with -DCELLWISE_GLES=ON");
#endif
}

Opened gles30(std::string_view variety) {
  if (!variety.empty() && variety != "half" && variety != "unpacked") {
    throw DeviceError("what follows the colon must be 'half' or 'unpacked'");
  }
#ifdef CELLWISE_HAS_GLES
  using backends::Texels;
  const Texels other = variety == "half" ? Texels::HalfQuads : Texels::Single;
  return backends::open_fragment(backends::headless_context(gl::Version::Es30),
                                 variety.empty() ? Texels::Quads : other);
#else
  return left_out("build with -DCELLWISE_GLES=ON");
#endif
}

Opened gles20(std::string_view variety) {
  require_plain(variety);
#ifdef CELLWISE_HAS_GLES
  return backends::open_fragment(backends::headless_context(gl::Version::Es20));
#else
  return left_out("build with -DCELLWISE_GLES=ON");
#endif
}

Opened cpu([[maybe_unused]] std::string_view variety) {
#ifdef CELLWISE_HAS_CPU
  return backends::open_cpu(variety);
#else
  return left_out("build with -DCELLWISE_CPU=ON");
#endif
}

Opened reference(std::string_view variety) {
  require_plain(variety);
  return backends::open_reference();
}

constexpr std::array kKinds{
    DeviceKind{.name = "webgpu", .open = webgpu, .numbered = true},
    DeviceKind{.name = "gles31", .open = gles31},
    DeviceKind{.name = "gles30", .open = gles30},
    DeviceKind{.name = "cuda", .open = cuda, .numbered = true},
    DeviceKind{.name = "cpu", .open = cpu},
    DeviceKind{.name = "reference", .open = reference},
    DeviceKind{.name = "gles20", .open = gles20, .automatic = false},
};

}  // namespace

std::span<const DeviceKind> device_kinds() { return kKinds; }

std::unique_ptr<backends::Backend> open_group(std::string_view name) {
  constexpr std::string_view kAcross = "mpi:";
  if (name == "mpi" || name.starts_with(kAcross)) {
    return group::open_across(mpi::Communicator::world(),
                              name == "mpi" ? "fastest" : name.substr(kAcross.size()));
  }
  return name.find('+') != std::string_view::npos ? group::open_in_process(name) : nullptr;
}

}  // namespace cellwise::runtime
