#include "runtime/listing.hpp"

#include <fmt/core.h>

#include "codegen/shader.hpp"
#include "ir/printer.hpp"
#include "passes/lower.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"

#ifdef CELLWISE_HAS_CPU
#include "codegen/llvm.hpp"
#endif

namespace cellwise::runtime {
namespace {

passes::Lowered lower_for(const CompileRequest& request, const DeviceState& device) {
  return passes::lower(request.cell, request.assumed, device.target(),
                       schedule_in_force(request, device));
}

std::string schedule_listing(const passes::Lowered& lowered) {
  if (lowered.schedule.empty()) return lowered.explanation;
  return fmt::format("Schedule: {}\n{}", lowered.schedule, lowered.explanation);
}

std::string llvm_listing([[maybe_unused]] const CompileRequest& request,
                         const DeviceState& device) {
  if (device.target().kind != ir::Target::Kind::Cpu) {
    return llvm_listing(request, *Access::state(Device::open("cpu")));
  }
#ifdef CELLWISE_HAS_CPU
  return codegen::print_llvm(lower_for(request, device).program, device.target());
#else
  throw InternalError("a CPU target without the cpu device");
#endif
}

/// For the device if it runs shaders, and otherwise within the limits that every WebGPU device has.
ir::Function shader_program(const CompileRequest& request, const DeviceState& device) {
  constexpr ir::Target::Kind kShader = ir::Target::Kind::ComputeShader;
  if (device.target().kind == kShader) return lower_for(request, device).program;
  const ir::Target portable{.kind = kShader, .max_group_threads = 256, .max_buffers = 7};
  return passes::lower(request.cell, request.assumed, portable, request.schedule).program;
}

}  // namespace

std::string listing(Listing form, const CompileRequest& request, const DeviceState& device) {
  switch (form) {
    case Listing::Ir: return ir::print(request.cell);
    case Listing::Schedule: return schedule_listing(lower_for(request, device));
    case Listing::Llvm: return llvm_listing(request, device);
    case Listing::Gles31: return codegen::print_glsl(shader_program(request, device));
    case Listing::Wgsl: return codegen::print_wgsl(shader_program(request, device));
    case Listing::Js: break;  // Printed before there is a request.
  }
  throw ArgumentError("there is no such form of listing");
}

}  // namespace cellwise::runtime
