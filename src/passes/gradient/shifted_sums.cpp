#include "passes/gradient/shifted_sums.hpp"

#include <algorithm>
#include <ranges>

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

bool is_zero_after(const Function& cell, std::span<const Value> statements, int variable) {
  for (const Value each : std::views::reverse(statements)) {
    if (!holds(variables_used(cell, {each}, Op::Set), variable)) continue;
    if (cell[each].op != Op::Set) return false;
    const Inst& start = cell[cell[each].operands[0]];
    return start.op == Op::Constant && start.real() == 0;
  }
  return false;
}

}  // namespace

std::optional<Value> find_shift(const Function& cell, std::span<const Value> before, Value loop,
                                int variable, const Accumulation& sum) {
  const Block& body = cell[loop].body;
  if (sum.join != Op::Add || sum.running.size() != 2 || breaks(cell, cell[loop]))
    return std::nullopt;
  ValueMap<int> uses(cell);
  ValueMap<bool> is_inside(cell);
  is_inside[loop] = true;
  walk(cell, body, [&](Value value, const Inst& inst) {
    is_inside[value] = true;
    for (const Value operand : inst.operands) ++uses[operand];
  });
  const auto is_link = [&](Value value, Op op) {
    return cell[value].op == op && uses[value] == 1 && std::ranges::count(body, value) > 0;
  };

  // One Get and one Add, which every iteration stores.
  const Value added = *sum.running.rbegin();
  const auto stores_it = [&](Value each) {
    return cell[each].op == Op::Set && cell[each].operands[0] == added;
  };
  if (!is_link(added, Op::Add) || uses[*sum.running.begin()] != 1 ||
      std::ranges::none_of(body, stores_it))
    return std::nullopt;
  const Value term = cell[added].operands[sum.running.contains(cell[added].operands[0]) ? 1 : 0];
  if (!is_link(term, Op::Exp)) return std::nullopt;
  const Value difference = cell[term].operands[0];
  const bool is_shifted = is_link(difference, Op::Sub) && !is_inside[cell[difference].operands[1]];
  return is_shifted && is_zero_after(cell, before, variable) ? std::optional(difference)
                                                             : std::nullopt;
}

}  // namespace cellwise::passes::gradient
