#include "passes/legalize/hide_negations.hpp"

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function hide_negations(const Function& program) {
  return rewrite_each(program, [](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Not || inst.type != kBool) return std::nullopt;
    return to.operand(inst, 0) ^ to.opaque(kBool, 1);
  });
}

}  // namespace cellwise::passes
