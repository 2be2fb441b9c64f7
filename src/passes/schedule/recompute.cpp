#include "passes/schedule/recompute.hpp"

#include <algorithm>

namespace cellwise::passes {

using namespace ir;

// Without recursion, since a chain of values may be as long as the kernel.
Expr Recomputer::operator()(Value wanted) {
  for (Block pending{wanted}; !pending.empty();) {
    const Value old = pending.back();
    Value& value = done_[old];
    if (!value && substitute_) value = substitute_(old);
    if (!value && to_.source()[old].op == Op::For) value = to_.mapped(old);
    if (value) {
      pending.pop_back();
      continue;
    }
    Inst inst = to_.source()[old];
    const auto missing =
        std::ranges::find_if(inst.operands, [&](Value used) { return !done_[used]; });
    if (missing != inst.operands.end()) {
      pending.push_back(*missing);
      continue;
    }
    for (Value& operand : inst.operands) operand = done_[operand];
    value = to_.append(std::move(inst));
  }
  return to_.expr(done_[wanted]);
}

Expr recompute_load(Rewriter& to, Value load, Value loop, Value iteration, int axis,
                    Value coordinate) {
  return Recomputer(to, [&](Value old) {
    const Inst& inst = to.source()[old];
    if (inst.op == Op::Cell && inst.axis() == axis) return coordinate;
    return old == loop ? iteration : Value{};
  })(load);
}

}  // namespace cellwise::passes
