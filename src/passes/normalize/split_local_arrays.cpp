#include "passes/normalize/split_local_arrays.hpp"

#include <map>

#include "ir/interval.hpp"
#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {

using namespace ir;

Function split_local_arrays(const Function& function) {
  constexpr int kMaxSelected = 9;
  std::vector<bool> kept(function.variables.size());
  walk(function, [&](Value, const Inst& inst) {
    if ((inst.op == Op::GetAt || inst.op == Op::SetAt) &&
        !constant_of(function, inst.operands[0]) &&
        function.variables[inst.variable()].length > kMaxSelected) {
      kept[inst.variable()] = true;
    }
  });

  std::map<std::pair<int, int>, int> elements;
  return rewrite_each(function, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if ((inst.op != Op::GetAt && inst.op != Op::SetAt) || kept[inst.variable()])
      return std::nullopt;
    const auto [type, length] = function.variables[inst.variable()];
    Interval indices{0, length - 1};
    if (const auto index = constant_of(function, inst.operands[0])) {
      indices = intersection(indices, Interval::point(*index));
    }
    Value found = to.constant(type, 0);
    for (auto index = static_cast<int>(indices.low); index <= indices.high; ++index) {
      const auto [entry, is_new] = elements.try_emplace({inst.variable(), index});
      if (is_new) entry->second = to.variable(type);
      const Expr here = equal(to.operand(inst, 0), index);
      const Expr held = to.expr(to.get(entry->second));
      if (inst.op == Op::GetAt) {
        found = select(here, held, found);
      } else {
        to.set(entry->second, select(here, to.operand(inst, 1), held));
      }
    }
    return found;
  });
}

}  // namespace cellwise::passes
