#include "passes/analysis/shared_loads.hpp"

#include <algorithm>

#include "passes/analysis/variance.hpp"

namespace cellwise::passes {

using namespace ir;

std::vector<SharedLoad> find_shared_loads(const Function& function, const Block& block,
                                          Value loop) {
  const Inst& inst = function[loop];
  if (inst.op != Op::For || breaks(function, inst)) return {};

  ValueMap<bool> computable(function, true);
  walk(function, block, [&](Value value, const Inst& each) {
    computable[value] =
        (is_pure(each.op) || each.op == Op::Load || value == loop) &&
        std::ranges::all_of(each.operands, [&](Value operand) { return computable[operand]; });
  });
  const Variances variances = analyze_variance(function, block, {.iterations_of = {loop}});
  const Variance& count = variances.values[inst.operands[0]];
  if (!computable[loop] || count.varies(0) || count.varies(1)) return {};

  std::vector<SharedLoad> loads;
  for (const Value value : inst.body) {
    const Variance& variance = variances.values[value];
    if (function[value].op != Op::Load || !computable[value] || !variance.varies(kPartAxis) ||
        variance.varies(0) == variance.varies(1)) {
      continue;
    }
    const Variance& address = variances.values[function[value].operands[0]];
    const std::int32_t step = address.stride[kPartAxis].value_or(0);
    loads.push_back({value, variance.varies(0) ? 0 : 1, step == 1 || step == -1});
  }
  return loads;
}

Block loops_to_stage(const Function& function, const Block& block) {
  constexpr std::size_t kMaxLoops = 16;
  Block loops;
  for (const Value value : block) {
    if (function[value].op == Op::For && loops.size() < kMaxLoops) loops.push_back(value);
  }
  return loops;
}

}  // namespace cellwise::passes
