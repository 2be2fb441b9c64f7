#include "passes/schedule/recompute.hpp"

namespace cellwise::passes {

using namespace ir;

Expr Recomputer::operator()(Value old) {
  Value& value = done_[old];
  if (!value && substitute_) value = substitute_(old);
  if (!value && to_.source()[old].op == Op::For) value = to_.mapped(old);
  if (!value) {
    Inst inst = to_.source()[old];
    for (Value& operand : inst.operands) operand = (*this)(operand);
    value = to_.append(std::move(inst));
  }
  return to_.expr(value);
}

Expr recompute_load(Rewriter& to, Value load, Value loop, Value round, int axis, Value coordinate) {
  return Recomputer(to, [&](Value old) {
    const Inst& inst = to.source()[old];
    if (inst.op == Op::Cell && inst.id == axis) return coordinate;
    return old == loop ? round : Value{};
  })(load);
}

}  // namespace cellwise::passes
