#include "cellwise/web.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "codegen/fragment/draw_plan.hpp"
#include "codegen/json.hpp"
#include "codegen/web_plan.hpp"
#include "ir/traits.hpp"
#include "passes/lower.hpp"
#include "passes/memory/split_launch.hpp"
#include "passes/normalize/expand_half_floats.hpp"
#include "passes/schedule/schedule.hpp"
#include "runtime/call.hpp"
#include "runtime/listing.hpp"
#include "runtime/variants.hpp"

namespace cellwise {
namespace {

using codegen::json_list;
using codegen::string_literal;
using runtime::Ranges;
namespace slot = ir::slot;

/// Ranges around one launch: `bits` bits for the length of a row, and half for any other number.
Ranges ranges_around(const ir::Function& cell, const ir::Uniforms& launch, int grid_rank, int bits,
                     bool fixed_sizes) {
  Ranges ranges = passes::Assumptions::exactly(cell, launch).ranges;
  const auto widen = [&](int index, std::int64_t low, std::int64_t high) {
    ranges[index] = hull(ranges[index], {low, high});
  };
  const auto widen_sizes = [&](int first, int rank) {
    for (int axis = 0; axis < rank && !fixed_sizes; ++axis) {
      widen(first + axis, 1, 1 << (rank == 1 ? bits : bits / 2));
    }
  };
  widen_sizes(slot::kSize, grid_rank);
  widen_sizes(slot::kEnd, grid_rank);
  for (int i = 0; const ir::Parameter& parameter : cell.parameters) {
    const int first = slot::of_parameter(cell, i++);
    widen_sizes(first, parameter.rank);
    if (parameter.rank > 0 || parameter.element.storage != Storage::Int32) continue;
    const std::int64_t bound = (1 << (bits / 2)) - 1;
    for (int word = first; word < first + parameter.element.components; ++word) {
      if (bound > 0) widen(word, -bound, bound);
    }
  }
  return ranges;
}

/// Whether the kernel takes an argument of one element as a number, which a longer one is not.
bool serves_as_number(const runtime::Call& call, int argument) {
  runtime::Signature types = call.type().arguments;
  if (!std::exchange(types[argument].is_single, false)) return false;
  try {
    call.program().cell_function(types);
    return false;
  } catch (const CompileError&) {
    return true;
  }
}

/// Which numbers are exact integers depends on the sizes, and a module cannot plan them again.
Ranges widest_ranges(const runtime::Call& call, const passes::NumberPlan& plan, bool fixed_sizes) {
  const ir::Function& cell = call.variants().cell();
  for (int bits = 30; bits > 0; bits -= 2) {
    Ranges ranges = ranges_around(cell, call.uniforms(), call.grid().rank(), bits, fixed_sizes);
    if (passes::plan_serves(cell, plan, ranges)) return ranges;
  }
  return passes::Assumptions::exactly(cell, call.uniforms()).ranges;
}

/// The array parameters of which the kernel reads neither a cell nor a size.
std::vector<int> unused_arrays(const ir::Function& cell) {
  std::vector<int> unused;
  for (int i = 0; i < std::ssize(cell.parameters); ++i) {
    const int first = slot::of_parameter(cell, i);
    const int end = first + cell.parameters[i].rank;
    bool is_used = false;
    walk(cell, [&](ir::Value, const ir::Inst& inst) {
      is_used = is_used || (inst.op == ir::Op::Read && inst.parameter() == i) ||
                (inst.op == ir::Op::Uniform && inst.slot() >= first && inst.slot() < end);
    });
    if (end > first && !is_used) unused.push_back(i);
  }
  return unused;
}

std::string limits_json(const ir::Function& cell, Ranges ranges) {
  for (const int unused : unused_arrays(cell)) {
    std::fill_n(ranges.begin() + slot::of_parameter(cell, unused), cell.parameters[unused].rank,
                ir::Interval{1, std::numeric_limits<std::int32_t>::max()});
  }
  // An unsigned argument is fixed at its example. An error should quote it as it was given, and not
  // as the Int of its bits.
  for (int i = 0; const ir::Parameter& parameter : cell.parameters) {
    const int first = slot::of_parameter(cell, i++);
    if (parameter.rank > 0 || parameter.element.storage != Storage::Uint32) continue;
    for (ir::Interval& word : std::span(ranges).subspan(first, parameter.element.components))
      word = ir::Interval::point(static_cast<std::uint32_t>(word.low));
  }
  std::vector<std::string> limits;
  for (int index = 0; index < std::ssize(ranges); ++index) {
    if (!slot::is_whole(cell, index) || (index >= slot::kBegin && index < slot::kSeed)) continue;
    limits.push_back(fmt::format("[{},{},{},{}]", index, ranges[index].low, ranges[index].high,
                                 string_literal(slot::name(cell, index))));
  }
  return json_list(limits);
}

ir::Function lower_briefly(const runtime::CompileRequest& request, const ir::Target& target) {
  // A page must download the code, and the driver can unroll a loop itself.
  constexpr int kMostUnrolled = 2;
  passes::Lowered lowered = passes::lower(request.cell, request.assumed, target, request.schedule);
  passes::Schedule schedule = passes::parse_schedule(lowered.schedule);
  if (!request.schedule.empty() || schedule.unroll <= kMostUnrolled) return lowered.program;
  schedule.unroll = kMostUnrolled;
  return passes::lower(request.cell, request.assumed, target, print(schedule)).program;
}

ir::Target target_named(const std::string& device) {
  if (device == "webgpu") return ir::targets::webgpu();
  if (device == "gles30") return ir::targets::gles30();
  if (device == "gles20") return ir::targets::gles20();
  if (device == "cpu") return ir::targets::wasm();
  throw ArgumentError(
      fmt::format("a page has no device '{}'; it has webgpu, gles30, gles20 and cpu", device));
}

std::string device_json(const std::string& name, const ir::Target& target,
                        const runtime::CompileRequest& request) {
  const ir::Function program = lower_briefly(request, target);
  const bool draws = target.draws() && program.outputs[0] == Element{Storage::Float32, 4};
  std::vector<std::string> tables;
  for (const ir::Parameter& each : program.parameters) {
    if (each.table.empty()) continue;
    tables.push_back(
        fmt::format(R"(["{}",{}])", name_of(each.element.storage), json_list(each.table)));
  }
  std::vector<std::string> plans;
  for (const ir::Function& part : passes::split_launch(program, target)) {
    plans.push_back(codegen::web_plan(part, target));
  }
  return fmt::format(
      R"({{"name":"{}","opener":"{}","faults":{},"present":{},"plan":{},"laterPlans":{},"tables":{}}})",
      name, target.has_vectors() ? "wasm" : name,
      json_list(program.fault_sites, [](const auto& site) { return string_literal(site.message); }),
      string_literal(draws ? codegen::presenting(target) : ""), plans[0],
      json_list(std::span(plans).subspan(1)), json_list(tables));
}

std::string devices_json(const WebOptions& options, const runtime::CompileRequest& request) {
  std::vector<std::string> devices;
  for (const std::string& name : options.devices) {
    devices.push_back(device_json(name, target_named(name), request));
    // A page's policy may forbid WebAssembly, so printed JavaScript is the last resort.
    if (name != "cpu") continue;
    runtime::CompileRequest plain = request;
    plain.cell = runtime::without_longs(request);
    devices.push_back(device_json(name, ir::targets::interpreter(), plain));
  }
  return json_list(devices);
}

}  // namespace

std::string compile_for_web(const AnyKernel& kernel, std::span<const Argument> arguments,
                            const WebOptions& options) {
  if (options.devices.empty())
    throw ArgumentError("a kernel for the web needs at least one device");
  const runtime::Call call(kernel, arguments);
  const ir::Function& cell = call.variants().cell();
  if (passes::has_half_floats(cell)) {
    throw DeviceError(fmt::format(
        "kernel '{}' has 16-bit floats, which a module cannot take or give", kernel.name()));
  }
  call.require_cells();
  const std::string_view feature = call.grid().rank() > 3    ? "a grid of more than 3 axes"
                                   : cell.outputs.size() > 1 ? "several outputs"
                                                             : ir::wide_feature_of(cell);
  if (!feature.empty()) {
    throw DeviceError(
        fmt::format("kernel '{}' has {}, which a module cannot run; save it as a .cwk file, or use "
                    "the library in the page",
                    kernel.name(), feature));
  }
  const passes::NumberPlan plan = passes::plan_numbers(cell, call.uniforms());
  Ranges ranges = widest_ranges(call, plan, options.fixed_sizes);
  for (int i = 0; i < std::ssize(call.type().arguments); ++i) {
    if (serves_as_number(call, i)) ranges[slot::of_parameter(cell, i)] = ir::Interval::point(1);
  }
  const runtime::CompileRequest request = call.variants().request(ranges, plan, call.uniforms());
  const auto seed = std::span(call.uniforms()).subspan(slot::kSeed, kernel.options().seed ? 2 : 0);
  return fmt::format(
      R"({{"name":{},"signature":{},"argumentCount":{},"unused":{},"shape":{},"seed":{},"limits":{},"devices":{}}})",
      string_literal(kernel.name()), codegen::web_signature(cell), arguments.size(),
      json_list(unused_arrays(cell)), kernel.grid() ? json_list(call.grid()) : "null",
      json_list(seed), limits_json(cell, ranges), devices_json(options, request));
}

}  // namespace cellwise
