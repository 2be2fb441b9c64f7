#include "passes/analysis/workload.hpp"

#include <algorithm>
#include <utility>

#include "passes/analysis/cost.hpp"
#include "passes/normalize/count_loops.hpp"
#include "passes/normalize/flatten_branches.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// The cost model assumes a typical trip count, but the watchdog must allow for a much longer loop.
constexpr double kMarginWithoutBound = 128;

int uncounted_loops(const Function& function) {
  int loops = 0;
  walk(function, [&](Value, const Inst& inst) { loops += inst.op == Op::Loop ? 1 : 0; });
  return loops;
}

Function with_counted_loops(const Function& cell, const Assumptions& assumed) {
  Function code = simplify(remove_exits(cell), assumed);
  code = simplify(flatten_branches(code), assumed);
  for (int left = uncounted_loops(code); left > 0;) {
    code = simplify(count_loops(code, assumed), assumed);
    const int before = std::exchange(left, uncounted_loops(code));
    if (left == before) break;
  }
  return code;
}

}  // namespace

bool has_loops(const Function& cell) {
  return contains(cell, cell.body, Op::Loop) || contains(cell, cell.body, Op::For);
}

Workload estimate_workload(const Function& cell, Uniforms uniforms) {
  // A region changes how many cells there are, and not what each one does.
  std::fill_n(&uniforms[slot::kBegin], 3, 0);
  std::copy_n(&uniforms[slot::kSize], 3, &uniforms[slot::kEnd]);
  const Assumptions assumed = Assumptions::exactly(cell, uniforms);
  const Function code =
      has_loops(cell) && !cell.scheduled ? with_counted_loops(cell, assumed) : cell;
  const ValueMap<Interval> ranges = typical_ranges(code, assumed);

  bool lacks_bound = false;
  bool varies = false;
  walk(code, [&](Value, const Inst& inst) {
    if (inst.op == Op::For) {
      const Interval iterations = ranges[inst.operands[0]];
      lacks_bound = lacks_bound || iterations.high >= Interval{}.high;
      varies = varies || !iterations.is_point() || breaks(code, inst);
    }
    lacks_bound = lacks_bound || inst.op == Op::Loop || inst.op == Op::Call;
  });
  const double cost = (running_cost(code, code.body, ranges) + 1) * code.group.threads[0];
  return {lacks_bound ? cost * kMarginWithoutBound : cost, lacks_bound || varies};
}

}  // namespace cellwise::passes
