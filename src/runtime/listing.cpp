#include "runtime/listing.hpp"

#include <fmt/core.h>

#include "codegen/fragment/draw_plan.hpp"
#include "codegen/js.hpp"
#include "codegen/shader.hpp"
#include "codegen/wasm.hpp"
#include "ir/text/printer.hpp"
#include "ir/traits.hpp"
#include "passes/lower.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/staged_code.hpp"

#ifdef CELLWISE_HAS_CUDA
#include "backends/cuda/capability.hpp"
#include "codegen/ptx.hpp"
#endif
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
  if (!device.target().has_long_vectors) {
    return llvm_listing(request, *Access::state(Device::open("cpu")));
  }
#ifdef CELLWISE_HAS_CPU
  return codegen::print_llvm(lower_for(request, device).program, device.target());
#else
  throw InternalError("a CPU target without the cpu device");
#endif
}

#ifdef CELLWISE_HAS_CUDA
int capability_for(const DeviceState& device) {
  const int own = device.backend().description().compute_capability;
  return own > 0 ? own : cuda::chosen_capability().value_or(cuda::kUsualCapability);
}
#endif

std::string ptx_listing([[maybe_unused]] const CompileRequest& request,
                        [[maybe_unused]] DeviceState& device) {
#ifdef CELLWISE_HAS_CUDA
  const int capability = capability_for(device);
  const passes::Lowered lowered =
      device.backend().description().compute_capability > 0
          ? lower_for(request, device)
          : passes::lower(request.cell, request.assumed, ir::targets::cuda(capability),
                          request.schedule);
  return codegen::print_ptx(lowered.program, capability);
#else
  throw DeviceError("this build of Cellwise leaves out the device 'cuda', and with it PTX");
#endif
}

/// PTX has the stages that a GPU would run, since they decide whether it uses matrix units.
passes::Stage stages_for([[maybe_unused]] Listing form, const CompileRequest& request,
                         const DeviceState& device) {
#ifdef CELLWISE_HAS_CUDA
  if (form == Listing::Ptx && device.backend().description().compute_capability == 0)
    return plan_stages(request, device, ir::targets::cuda(capability_for(device)));
#endif
  return plan_stages(request, device);
}

std::string wasm_listing(const CompileRequest& request, DeviceState& device) {
  const bool is_own = device.target().has_vectors() && !device.target().has_long_vectors;
  const ir::Target target = is_own ? device.target() : ir::targets::wasm();
  return codegen::print_wasm(
      passes::lower(request.cell, request.assumed, target, request.schedule).program);
}

/// For the device if it runs compute shaders, and otherwise within the limits that every WebGPU
/// device has.
ir::Function shader_program(const CompileRequest& request, DeviceState& device,
                            const ir::Target& language) {
  const bool is_own =
      device.target().has_threads() && device.backend().description().runs_shaders();
  ir::Target target = is_own ? device.target() : ir::targets::webgpu();
  if (language != ir::targets::webgpu()) target.exchange_lanes = language.exchange_lanes;
  // The device may run the other language, in which its driver has other faults.
  const ir::DriverFaults faults = on_driver(language, device.backend().description().driver).faults;
  target.faults = ir::targets::in_language(target.faults, faults);
  const std::string schedule = is_own ? schedule_in_force(request, device) : request.schedule;
  return passes::lower(request.cell, request.assumed, target, schedule).program;
}

/// The shader of each draw, for the device if it is of that kind.
std::string fragment_listing(const CompileRequest& request, DeviceState& device,
                             ir::Target target) {
  const bool own = device.target().draws() && device.target().only_floats == target.only_floats;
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

std::string list_launch(Listing form, const CompileRequest& request, DeviceState& device) {
  switch (form) {
    case Listing::Ir: return ir::print(request.cell);
    case Listing::Schedule: return schedule_listing(lower_for(request, device));
    case Listing::Llvm: return llvm_listing(request, device);
    case Listing::Ptx: return ptx_listing(request, device);
    case Listing::Wasm: return wasm_listing(request, device);
    case Listing::Gles31:
      return codegen::print_glsl(shader_program(request, device, ir::targets::gles31()));
    case Listing::Gles30: return fragment_listing(request, device, ir::targets::gles30());
    case Listing::Gles20: return fragment_listing(request, device, ir::targets::gles20());
    case Listing::Wgsl:
      return codegen::print_wgsl(shader_program(request, device, ir::targets::webgpu()));
    case Listing::Js: return codegen::print_js(without_longs(request));
  }
  throw ArgumentError("there is no such form of listing");
}

}  // namespace

ir::Function without_longs(const CompileRequest& request) {
  if ((traits_of(request.cell) & ir::trait::kLongs) == 0) return request.cell;
  return passes::normalize(request.cell, request.assumed, ir::targets::webgpu());
}

std::string listing(Listing form, const CompileRequest& request, DeviceState& device) {
  if (form == Listing::Ir || form == Listing::Js) return list_launch(form, request, device);
  const passes::Stage last = stages_for(form, request, device);
  if (last.producers.empty()) return list_launch(form, request, device);
  const char* comment = form == Listing::Schedule ? ""
                        : form == Listing::Llvm   ? "; "
                        : form == Listing::Wasm   ? ";; "
                                                  : "// ";
  std::string text;
  int number = 0;
  for_each_stage(last, [&](const passes::Stage& stage, std::string_view description) {
    const auto results = stage.cell.outputs.size();
    const std::string what = &stage == &last ? "the output"
                                             : fmt::format("{} value{} {}", results,
                                                           results > 1 ? "s" : "", description);
    const auto extent = [&](int axis) { return stage.assumed.typical_extent(axis); };
    text += fmt::format("{}{}Stage {} computes {}, over {} x {} x {} cells.\n{}",
                        text.empty() ? "" : "\n", comment, ++number, what, extent(0), extent(1),
                        extent(2),
                        list_launch(form, request_for(stage, &stage == &last, request), device));
  });
  return text;
}

std::string listing_after(std::string_view pass, const ir::Function& cell, const Options& options,
                          const CompileRequest& request, DeviceState& device) {
  // That pass is the last step of the simplifier.
  const std::string_view wanted =
      passes::find_pass(pass).name == "remove_dead_code" ? "simplify" : pass;
  const ir::Target target = device.target().interprets ? ir::targets::cpu() : device.target();
  std::optional<passes::Unit> found;
  const passes::Observer observer = [&](std::string_view each, const passes::Unit& unit) {
    if (each == wanted) found = unit;
  };
  passes::PassRunner early({cell, request.assumed, target, {}, options.loop_cap}, observer);
  early.run("resolve_numbers");
  options.checked ? void(early.run("check_reads")) : observer("check_reads", early.unit);
  early.run("cap_loops");
  if (!found) {
    const CompileRequest last = request_for(plan_stages(request, device), true, request);
    passes::lower(last.cell, last.assumed, target, schedule_in_force(last, device), observer);
  }
  if (!found) throw ArgumentError(fmt::format("the pass '{}' never sees this kernel", pass));
  return print(*found);
}

}  // namespace cellwise::runtime
