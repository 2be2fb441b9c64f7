#include "passes/memory/guard_local_arrays.hpp"

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function guard_local_arrays(const Function& program) {
  return rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::GetAt && inst.op != Op::SetAt) return std::nullopt;
    const auto [type, length] = program.variables[inst.id];
    const Expr index = to.operand(inst, 0);
    const Expr inside = index.apply(Op::ULt, length);
    if (inst.op == Op::SetAt) {
      return to.if_then(inside, [&] { to.set_at(inst.id, index, to.operand(inst, 1)); });
    }
    const Value element = to.get_at(inst.id, index.apply(Op::UMin, length - 1));
    return select(inside, to.expr(element), to.constant(type, 0));
  });
}

}  // namespace cellwise::passes
