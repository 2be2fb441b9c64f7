#include "passes/normalize/unroll_to_hoist.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// How many loads in each iteration of `inner` would leave `outer`. Those that a row shares are
/// cheap where they are.
int count_hoisted_loads(const Function& cell, Value outer, Value inner,
                        const Variances& variances) {
  std::set<Value> changing{outer};
  const auto changes = [&](Value value) { return changing.contains(value); };
  walk(cell, cell[outer].body, [&](Value value, const Inst& inst) {
    if (value != inner && (!is_pure(inst.op) || std::ranges::any_of(inst.operands, changes)))
      changing.insert(value);
  });
  return static_cast<int>(std::ranges::count_if(cell[inner].body, [&](Value value) {
    if (cell[value].op != Op::Load || std::ranges::any_of(cell[value].operands, changes))
      return false;
    return variances.values[value].varies(0);
  }));
}

}  // namespace

Function unroll_to_hoist(const Function& cell, const Assumptions& assumed) {
  constexpr int kMaxHoisted = 64;
  constexpr int kMaxCost = 1600;
  constexpr int kLeastRepeats = 4;
  const ValueMap<Interval> typical = typical_ranges(cell, assumed);
  const Variances variances = analyze_variance(cell, cell.body);

  std::map<const Inst*, Value> chosen;
  walk(cell, [&](Value outer, const Inst& around) {
    if (!is_loop(around.op) || typical_iterations(around, typical) < kLeastRepeats) return;
    int room = kMaxHoisted;
    for (const Value inner : around.body) {
      const Inst& loop = cell[inner];
      if (loop.op != Op::For || breaks(cell, loop) || contains(cell, loop.body, Op::For) ||
          contains(cell, loop.body, Op::Loop)) {
        continue;
      }
      const int count = constant_of(cell, loop.operands[0]).value_or(0);
      if (count <= 0 || count > room || count * code_size(cell, loop.body) > kMaxCost) continue;
      const int hoisted = count * count_hoisted_loads(cell, outer, inner, variances);
      if (hoisted == 0 || hoisted > room) continue;
      room -= hoisted;
      chosen[&loop] = inner;
    }
  });

  return rewrite_each(cell, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    const auto found = chosen.find(&inst);
    if (found == chosen.end()) return std::nullopt;
    for (int iteration = 0; iteration < cell[inst.operands[0]].int32(); ++iteration) {
      to.map(found->second, to.integer(iteration));
      to.rewrite_block(inst.body);
    }
    return Value{};
  });
}

}  // namespace cellwise::passes
