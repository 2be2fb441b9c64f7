#include "passes/analysis/cost.hpp"

#include "passes/analysis/ranges.hpp"

namespace cellwise::passes {

using namespace ir;

int cost_of(const Inst& inst) {
  constexpr int kFloatRemainder = 30;
  return inst.op == Op::Rem && !inst.type.is_integer() ? kFloatRemainder : info(inst.op).cost;
}

std::int64_t code_size(const Function& function, const Block& block) {
  std::int64_t size = 0;
  walk(function, block, [&](Value, const Inst& inst) { size += cost_of(inst); });
  return size;
}

ValueMap<Interval> typical_ranges(const Function& function, const Assumptions& assumed) {
  return analyze_ranges(function, Assumptions::exactly(function, assumed.typical));
}

double typical_iterations(const Inst& loop, const ValueMap<Interval>& typical) {
  constexpr double kUnknownIterations = 32;
  if (loop.op != Op::For) return kUnknownIterations;
  const std::int64_t most = typical[loop.operands[0]].high;
  return most > Interval{}.high / 2 ? kUnknownIterations
                                    : static_cast<double>(std::max<std::int64_t>(most, 1));
}

double running_cost(const Function& function, const Block& block, const ValueMap<Interval>& typical,
                    const std::function<int(const Inst&)>& price) {
  double cost = 0;
  for (const Value value : block) {
    const Inst& inst = function[value];
    const double iterations = is_loop(inst.op) ? typical_iterations(inst, typical) : 1;
    cost += price(inst) + iterations * running_cost(function, inst.body, typical, price) +
            running_cost(function, inst.otherwise, typical, price);
  }
  return cost;
}

}  // namespace cellwise::passes
