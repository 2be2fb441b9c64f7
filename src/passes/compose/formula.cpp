#include "passes/compose/formula.hpp"

#include <algorithm>
#include <utility>

#include "passes/analysis/workload.hpp"
#include "passes/lower.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

Assumptions any_launch(const Function& cell, const Uniforms& typical) {
  Assumptions any{std::vector<Interval>(typical.size()), typical};
  for (int axis = 0; axis < 3; ++axis) any.ranges[slot::kBegin + axis].low = 0;
  for (int index = 0; index < slot::count(cell); ++index) {
    if (slot::is_positive(cell, index)) any.ranges[index].low = 1;
  }
  return any;
}

bool belongs_to_launch(const Function& cell) {
  bool found = false;
  walk(cell, [&](Value, const Inst& inst) {
    const bool is_seed =
        inst.op == Op::Uniform && inst.slot() >= slot::kSeed && inst.slot() < slot::kZero;
    found = found || is_seed || inst.op == Op::Fault || inst.op == Op::Call;
  });
  return found;
}

/// What range analysis proved for the cells of the grid need not hold outside it.
void forget_ranges(Function& cell) {
  for (Inst& inst : cell.insts) {
    if (inst.is_relaxed()) inst.relax(Relaxation::None);
    if (is_variable_access(inst.op)) inst.edit<attr::Variable>().in_range = false;
  }
}

}  // namespace

std::optional<Function> as_formula(const Function& cell, const Assumptions& assumed) {
  constexpr int kMaxLocalNumbers = 4;
  if (belongs_to_launch(cell)) return std::nullopt;
  Function formula = normalize(cell, any_launch(cell, assumed.typical));
  if (has_loops(formula)) formula = normalize(cell, assumed);
  bool has_long_array = false;
  walk(formula, [&](Value, const Inst& inst) {
    has_long_array =
        has_long_array || (is_variable_access(inst.op) &&
                           formula.variables[inst.variable()].length > kMaxLocalNumbers);
  });
  if (has_loops(formula) || has_long_array) return std::nullopt;
  forget_ranges(formula);
  return formula;
}

}  // namespace cellwise::passes
