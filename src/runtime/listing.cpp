#include "runtime/listing.hpp"

#include <fmt/core.h>

#include "codegen/fragment/draw_plan.hpp"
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

passes::Lowered lower_for(const CompileRequest& request, DeviceState& device) {
  return passes::lower(request.cell, request.assumed, device.target(),
                       schedule_in_force(request, device));
}

std::string schedule_listing(const passes::Lowered& lowered) {
  if (lowered.schedule.empty()) return lowered.explanation;
  return fmt::format("Schedule: {}\n{}", lowered.schedule, lowered.explanation);
}

std::string llvm_listing([[maybe_unused]] const CompileRequest& request, DeviceState& device) {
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
ir::Function shader_program(const CompileRequest& request, DeviceState& device) {
  const ir::Target portable = portable_target(Listing::Wgsl);
  if (device.target().kind == portable.kind) return lower_for(request, device).program;
  return passes::lower(request.cell, request.assumed, portable, request.schedule).program;
}

/// The shader of each draw, for the device if it is of that kind.
std::string fragment_listing(const CompileRequest& request, DeviceState& device, Listing language) {
  ir::Target target = portable_target(language);
  const bool own =
      device.target().kind == target.kind && device.target().only_floats == target.only_floats;
  if (own) target = device.target();
  const passes::Lowered lowered =
      own ? lower_for(request, device)
          : passes::lower(request.cell, request.assumed, target, request.schedule);
  std::string text;
  for (const codegen::Draw& draw : codegen::plan_draws(lowered.program, target).draws) {
    text += (text.empty() ? "" : "\n") + draw.source;
  }
  return text;
}

}  // namespace

ir::Target portable_target(Listing language) {
  using Kind = ir::Target::Kind;
  if (language == Listing::Gles30) {
    return {.kind = Kind::FragmentShader, .max_buffers = 16, .crashes_on_dead_loops = true};
  }
  if (language == Listing::Gles20) {
    return {
        .kind = Kind::FragmentShader, .texel_words = 1, .max_draw_outputs = 1, .only_floats = true};
  }
  return {.kind = Kind::ComputeShader, .max_group_threads = 256, .max_buffers = 8};
}

std::string listing(Listing form, const CompileRequest& request, DeviceState& device) {
  switch (form) {
    case Listing::Ir: return ir::print(request.cell);
    case Listing::Schedule: return schedule_listing(lower_for(request, device));
    case Listing::Llvm: return llvm_listing(request, device);
    case Listing::Gles31: return codegen::print_glsl(shader_program(request, device));
    case Listing::Gles30:
    case Listing::Gles20: return fragment_listing(request, device, form);
    case Listing::Wgsl: return codegen::print_wgsl(shader_program(request, device));
    case Listing::Js: break;  // Printed before there is a request.
  }
  throw ArgumentError("there is no such form of listing");
}

}  // namespace cellwise::runtime
