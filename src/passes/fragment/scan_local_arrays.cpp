#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/fragment/only_floats.hpp"

namespace cellwise::passes {

using namespace ir;

Function scan_local_arrays(const Function& program) {
  return rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::GetAt && inst.op != Op::SetAt) return std::nullopt;
    const Variable array = program.variables[inst.variable()];
    const int known = constant_of(program, inst.operands[0]).value_or(-1);
    if (known >= 0 && known < array.length) return std::nullopt;

    const auto at_index = [&](const auto& access) {
      to.repeat(to.integer(array.length), [&](Value position) {
        to.if_then(equal(to.operand(inst, 0), position), [&] { access(position); });
      });
    };
    if (inst.op == Op::SetAt) {
      at_index([&](Value position) { to.set_at(inst.variable(), position, to.operand(inst, 1)); });
      return Value{};
    }
    const int found = to.variable(array.type);
    to.set(found, to.constant(array.type, 0));
    at_index([&](Value position) { to.set(found, to.get_at(inst.variable(), position)); });
    return to.get(found);
  });
}

}  // namespace cellwise::passes
