#include "passes/numbers/wide_uses.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "passes/numbers/rules.hpp"

namespace cellwise::passes::numbers {
namespace {

using namespace ir;

/// The widest source that a Number is computed from. Two origins combine to the greater one.
enum class Origin : std::uint8_t { Narrow, WideLiteral, WideArgument };

ValueMap<Origin> find_origins(const Function& function) {
  ValueMap<Origin> origins(function);
  std::vector<Origin> held(function.variables.size());
  for (bool changed = true; std::exchange(changed, false);) {
    walk(function, [&](Value value, const Inst& inst) {
      Origin origin = is_variable_access(inst.op) ? held[inst.variable()] : Origin::Narrow;
      for (const Value operand : inst.operands) origin = std::max(origin, origins[operand]);
      if (inst.op == Op::SumToNumber) {
        const bool is_literal = function[inst.operands[0]].op == Op::Constant;
        origin = is_literal ? Origin::WideLiteral : Origin::WideArgument;
      }
      if (inst.type == kNumber) origins[value] = origin;
      if (inst.op == Op::Set || inst.op == Op::SetAt) {
        changed = std::exchange(held[inst.variable()], origin) != origin || changed;
      }
    });
  }
  return origins;
}

}  // namespace

WideUses find_wide_uses(const Function& function) {
  WideUses uses{.cancels = ValueMap<bool>(function)};
  if (!contains(function, function.body, Op::SumToNumber)) return uses;
  const ValueMap<Origin> origins = find_origins(function);
  walk(function, [&](Value value, const Inst& inst) {
    if (!is_elementwise(inst.op)) return;
    const auto [lesser, greater] =
        std::minmax({origins[inst.operands.front()], origins[inst.operands.back()]});
    const bool subtracts =
        inst.op == Op::Add || inst.op == Op::Sub || (is_predicate(inst.op) && inst.op != Op::IsNan);
    uses.cancels[value] = subtracts && lesser != Origin::Narrow && greater == Origin::WideArgument;
    const bool reads_bits = inst.op == Op::Rem || inst.op == Op::WrapToInt ||
                            (rounds_quotients(inst.op) && function[inst.operands[0]].op == Op::Div);
    uses.need_bits =
        uses.need_bits || uses.cancels[value] || (reads_bits && greater != Origin::Narrow);
  });
  return uses;
}

}  // namespace cellwise::passes::numbers
