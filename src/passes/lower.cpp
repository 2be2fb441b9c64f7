// The order of the passes, which is the same for every target. catalog.cpp says which of them a
// target calls for.

#include "passes/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "ir/traits.hpp"
#include "passes/fragment/draws.hpp"
#include "passes/model/choose_schedule.hpp"
#include "passes/model/explain.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

void refuse_what_cannot_be_drawn(const Function& cell) {
  const bool yields_several = std::ranges::any_of(cell.outputs, &Output::count);
  if (!yields_several && !cell.writes_parameters()) return;
  throw DeviceError(fmt::format(
      "kernel '{}' {}, and a fragment shader writes only its own cell; use the device 'gles31', "
      "'webgpu' or 'cpu'",
      cell.name,
      yields_several ? "returns an axis of numbers" : "has an accumulator or an own slice"));
}

[[noreturn]] void refuse_lack_of(std::string_view need, const Function& cell) {
  throw DeviceError(
      fmt::format("kernel '{}' needs {}, which this device lacks; use the native device 'cpu' or "
                  "'cuda', or 32 bits",
                  cell.name, need));
}

/// What a function needs that split_longs cannot make up for, or nothing.
std::string_view wide_need_of(const Function& cell) {
  const Traits traits = traits_of(cell);
  const auto is_long = [](Element element) { return size_of(element.storage) == 8; };
  const auto holds_longs = [&](const Parameter& each) {
    return each.rank > 0 && is_long(each.element);
  };
  if ((traits & trait::kDoubles) != 0) return "float64";
  if (cell.scheduled && (traits & trait::kLongs) != 0) return "64-bit integers";
  if (std::ranges::none_of(cell.parameters, holds_longs) &&
      std::ranges::none_of(cell.outputs, is_long))
    return {};
  return (traits & trait::kLongs) != 0 ? "64-bit integers" : "64-bit numbers";
}

/// Refuses what the target lacks.
Unit admitted(Unit unit) {
  const Function& cell = unit.function;
  if (unit.target.draws()) refuse_what_cannot_be_drawn(cell);
  const bool has_long_arrays =
      cell.has_long_outputs ||
      std::ranges::count(cell.parameters, Parameter::Addressing::Long, &Parameter::addressing) > 0;
  if (has_long_arrays && !unit.target.has_64_bit_accesses) {
    throw DeviceError(fmt::format(
        "kernel '{}' has an array of more than 2147483647 numbers, which this device cannot "
        "address; use the native device 'cpu' or 'cuda'",
        cell.name));
  }
  const auto is_long = [](Element element) { return size_of(element.storage) == 8; };
  if (const std::string_view lacked = wide_need_of(cell);
      !lacked.empty() && !unit.target.has_64_bits) {
    refuse_lack_of(lacked, cell);
  }
  const auto joins_longs = [&](const Parameter& each) {
    return each.is_accumulator() && is_long(each.element);
  };
  if (std::ranges::any_of(cell.parameters, joins_longs) && !unit.target.has_64_bit_accesses) {
    throw DeviceError(
        fmt::format("kernel '{}' has an accumulator of 64 bits, which this device cannot update; "
                    "use the native device 'cpu' or 'cuda', or 32 bits",
                    cell.name));
  }
  return unit;
}

/// Doubles that follow from the arguments alone are never in a vector.
bool has_varying_doubles(const Function& function) {
  ValueMap<bool> is_fixed(function);
  bool found = false;
  walk(function, [&](Value value, const Inst& inst) {
    is_fixed[value] =
        inst.op == Op::Constant || inst.op == Op::Uniform ||
        (is_elementwise(inst.op) &&
         std::ranges::all_of(inst.operands, [&](Value each) { return is_fixed[each]; }));
    found = found || (inst.type == kFloat64 && !is_fixed[value]);
  });
  return found;
}

/// Schedules count numbers of 32 bits, of which a double takes two.
void make_room_for_64_bits(Unit& unit) {
  if ((traits_of(unit.function) & (trait::kDoubles | trait::kLongs)) != 0)
    unit.target.max_shared_bytes /= 2;
  if (unit.target.vector_lanes > 2 && has_varying_doubles(unit.function))
    unit.target.vector_lanes /= 2;
}

class Lowering {
 public:
  Lowering(Unit unit, const Observer& observer) : runner_(admitted(std::move(unit)), observer) {}

  Lowered lower_cell(std::string_view forced) {
    const Profile profile = prepare();
    const Scheduler scheduler(profile, unit().assumed, unit().target);
    const Schedule schedule = unit().schedule.emplace(
        (forced.empty() ? scheduler.choose() : scheduler.legalize(parse_schedule(forced)))
            .schedule);
    unit().target.draws() ? make_draws() : make_program();

    std::string explanation = explain(schedule, profile, code(), unit().target, has_interior_);
    return {std::move(code()), print(schedule), std::move(explanation)};
  }

  const Target& target() { return unit().target; }

  Function normalized() && {
    normalize();
    return std::move(code());
  }

  /// Runs the passes that come before the choice of a schedule, and gives what it is based on.
  Profile prepare() {
    normalize();
    if (runner_.run("lift_loops")) run({"flatten_branches"});
    lower_accesses();
    return analyze_profile(code(), unit().assumed, target());
  }

  /// An algorithm comes with its schedule and its memory accesses as the target wants them.
  Lowered finish_algorithm() {
    run({"simplify", "hide_signs", "expand_math", "guard_local_arrays", "expand_float_atomics",
         "limit_nesting"});
    finish();
    return {.program = std::move(code())};
  }

 private:
  Unit& unit() { return runner_.unit; }
  Function& code() { return unit().function; }

  void run(std::initializer_list<std::string_view> passes) {
    for (const std::string_view pass : passes) runner_.run(pass);
  }

  /// Brings the many ways of writing a kernel to one.
  void normalize() {
    run({"remove_exits"});
    // Floats cannot hold a whole word, so pairs of them would be of no use.
    if (target().only_floats && (traits_of(code()) & trait::kLongs) != 0)
      refuse_lack_of("64-bit integers", code());
    run({"split_longs"});
    make_room_for_64_bits(unit());
    expose_constants();
    run({"reverse_loops"});
  }

  /// Turns what the cell reads into loads.
  void lower_accesses() {
    const std::size_t parameters = code().parameters.size();
    run({"hoist_tables"});
    // The code that filled a long table may have kept loops from being unrolled.
    if (code().parameters.size() > parameters) expose_constants();
    run({"unflatten_grid", "expand_half_floats", "lower_reads", "unroll_to_hoist",
         "collapse_loops"});
  }

  /// Each time round can uncover constant bounds and indices for the loops one level further out.
  void expose_constants() {
    constexpr int kMaxLevels = 6;
    for (int level = 0; level < kMaxLevels; ++level) {
      const std::vector<Op> before = outline();
      run({"flatten_branches", "count_loops", "flatten_products", "unroll_array_loops",
           "unroll_short_loops", "split_local_arrays"});
      if (outline() == before) break;
    }
  }

  /// The constructs of the code in order, and the assignments that keep a branch from flattening.
  std::vector<Op> outline() {
    std::vector<Op> constructs;
    walk(code(), [&](Value, const Inst& inst) {
      if (has_body(inst.op) || inst.op == Op::SetAt) constructs.push_back(inst.op);
    });
    return constructs;
  }

  void make_program() {
    // Who computes what, and where it is kept meanwhile.
    run({"tile_grid", "tile_texels", "split_reductions", "even_out_loops", "guess_extremes",
         "use_matrix_units", "stage_tiles", "pack_panels", "share_accumulators",
         "unroll_inner_loops"});
    const std::size_t versions = code().shapes.size();
    run({"split_border"});
    has_interior_ = code().shapes.size() > versions;

    run({"distribute_loads", "hide_signs", "fuse_products", "expand_math", "block_cells",
         "watch_guesses", "expand_updates"});
    if (runner_.run("gather_texels")) run({"split_local_arrays"});
    run({"shuffle_accesses", "shuffle_gathers", "guard_local_arrays", "pack_words",
         "widen_accesses", "expand_float_atomics", "split_vectors", "limit_nesting",
         "spill_local_arrays", "stream_outputs", "prefetch_loads"});
    finish();
  }

  void finish() {
    run({"guard_arithmetic", "confine_to_floats", "scan_local_arrays", "detect_cut_loops",
         "bound_loops", "anchor_loops", "hide_negations", "hide_offsets", "hide_zero_bounds",
         "hide_constants"});
  }

  void make_draws() {
    Function cell = code();
    std::vector<Function> draws(group_outputs(cell, unit().target).size());
    for (Function& draw : draws) {
      runner_.replace(cell, "lower_reads");
      make_program();
      cell.fault_sites = code().fault_sites;
      draw = std::move(code());
      ++unit().draw;
    }
    runner_.replace(join_draws(draws), "join_draws");
  }

  PassRunner runner_;
  bool has_interior_ = false;
};

}  // namespace

Function normalize(const Function& cell, const Assumptions& assumed, const Target& target) {
  return Lowering({cell, assumed, target}, {}).normalized();
}

double estimate_seconds(const Function& cell, const Assumptions& assumed, const Target& target) {
  Lowering lowering({cell, assumed, target}, {});
  const Profile profile = lowering.prepare();
  return Scheduler(profile, assumed, lowering.target()).choose().seconds;
}

std::vector<std::string> alternative_schedules(const Function& cell, const Assumptions& assumed,
                                               const Target& target) {
  if (target.interprets || cell.scheduled) return {};
  Lowering lowering({cell, assumed, target}, {});
  const Profile profile = lowering.prepare();
  const Scheduler scheduler(profile, assumed, lowering.target());
  std::vector<std::string> texts;
  for (const Schedule& other : scheduler.alternatives(scheduler.choose().schedule)) {
    texts.push_back(print(other));
  }
  return texts;
}

Lowered lower(const Function& cell, const Assumptions& assumed, const Target& target,
              std::string_view schedule, const Observer& observer) {
  if (target.interprets) {
    return {.program = cell, .explanation = "The interpreter computes one cell at a time.\n"};
  }
  Lowering lowering({cell, assumed, target}, observer);
  return cell.scheduled ? lowering.finish_algorithm() : lowering.lower_cell(schedule);
}

}  // namespace cellwise::passes
