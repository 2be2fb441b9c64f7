#include "passes/legalize/hide_zero_bounds.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function hide_zero_bounds(const Function& program) {
  const auto is_zero = [&](Value each) {
    return program[each].op == Op::Constant && program[each].bits() == 0;
  };
  // The assembler also makes a maximum of `a < 0 ? 0 : a`.
  const auto compares_a_side = [&](const Inst& select) {
    return std::ranges::any_of(program[select.operands[0]].operands, [&](Value each) {
      return !is_zero(each) && (each == select.operands[1] || each == select.operands[2]);
    });
  };
  return rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (!inst.type.is_integer() ||
        (inst.op != Op::Max && (inst.op != Op::Select || !compares_a_side(inst))))
      return std::nullopt;
    Inst bound = to.translate(inst);
    for (int i = inst.op == Op::Select ? 1 : 0; i < std::ssize(inst.operands); ++i) {
      if (is_zero(inst.operands[i])) bound.operands[i] = to.hidden(bound.operands[i]);
    }
    return to.append(std::move(bound));
  });
}

}  // namespace cellwise::passes
