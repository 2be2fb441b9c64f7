#include "passes/legalize/guard_local_arrays.hpp"

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function guard_local_arrays(const Function& program, const Target& target) {
  const int spare = target.has_vectors() ? 1 : 0;
  Function guarded =
      rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
        if (inst.op != Op::GetAt && inst.op != Op::SetAt) return std::nullopt;
        if (inst.get<attr::Variable>().in_range) return std::nullopt;
        const auto access_at = [&](Value index) {
          Inst access = to.translate(inst);
          access.operands[0] = index;
          access.edit<attr::Variable>().in_range = true;
          return to.append(std::move(access));
        };
        const Variable array = program.variables[inst.variable()];
        const Expr index = to.operand(inst, 0);
        Expr inside = index.apply(Op::ULt, array.length);
        if (inst.op == Op::SetAt && spare == 0)
          return to.if_then(inside, [&] { access_at(index); });
        const Value element = access_at(index.apply(Op::UMin, array.length - 1 + spare));
        if (inst.op == Op::SetAt) return element;
        if (inside.type().lanes != array.type.lanes) {
          inside = to.expr(to.splat(inside, array.type.lanes));
        }
        return select(inside, to.expr(element), to.constant(array.type, 0));
      });
  for (Variable& variable : guarded.variables) variable.length += variable.length > 0 ? spare : 0;
  return guarded;
}

}  // namespace cellwise::passes
