#include "passes/analysis/known_values.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "passes/analysis/ranges.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

Interval known_outcome(bool always, bool never) {
  return always || never ? Interval::point(always ? 1 : 0) : Interval{};
}

Interval known_comparison(Op op, Interval a, Interval b) {
  if ((op == Op::ULt || op == Op::ULe) && (a.low < 0 || b.low < 0)) return {};
  if (op == Op::Lt || op == Op::ULt) return known_outcome(a.high < b.low, a.low >= b.high);
  if (op == Op::Le || op == Op::ULe) return known_outcome(a.high <= b.low, a.low > b.high);
  const bool apart = a.high < b.low || b.high < a.low;
  return known_outcome(apart && op == Op::Ne, apart && op == Op::Eq);
}

}  // namespace

Interval KnownVariables::get(int variable, Interval index) const {
  const auto found = contents_.find({variable, index.low});
  return index.is_point() && found != contents_.end() ? found->second : Interval{};
}

void KnownVariables::set(int variable, Interval index, Interval value) {
  if (!index.is_point()) return forget(variable);
  if (value == Interval{}) {
    contents_.erase({variable, index.low});
  } else {
    contents_[{variable, index.low}] = value;
  }
}

void KnownVariables::forget(int variable) {
  contents_.erase(contents_.lower_bound({variable, 0}), contents_.lower_bound({variable + 1, 0}));
}

void KnownVariables::forget(const Function& function, const Block& block) {
  walk(function, block, [&](Value, const Inst& inst) {
    if (info(inst.op).effect == Effect::Assigns) forget(inst.variable());
  });
}

void KnownVariables::join(const KnownVariables& other) {
  std::erase_if(contents_, [&](const auto& each) { return !other.contents_.contains(each.first); });
  for (auto& [place, range] : contents_) range = hull(range, other.contents_.at(place));
}

Interval known_result(const Function& function, const Inst& inst, const Assumptions& assumed,
                      const ValueMap<Interval>& known) {
  if (inst.op == Op::Constant) return Interval::point(inst.bits());
  // Only the target knows whether MulAdd is fused.
  if (is_elementwise(inst.op) && inst.op != Op::MulAdd) {
    const Interval a = known[inst.operands[0]];
    const Interval b = known[inst.operands[inst.operands.size() > 1 ? 1 : 0]];
    const Scalar operand = function[inst.operands.back()].type.scalar;
    if (inst.op == Op::Select) {
      const Interval c = known[inst.operands[2]];
      return !a.is_point() ? hull(b, c) : a.low != 0 ? b : c;
    }
    if (a.is_point() && b.is_point())
      return Interval::point(evaluate(inst.op, operand, a.low, b.low, 0));
    if (operand == Scalar::Bool && (inst.op == Op::And || inst.op == Op::Or)) {
      const Interval decisive = Interval::point(inst.op == Op::Or ? 1 : 0);
      return a == decisive || b == decisive ? decisive : Interval{};
    }
    if (operand == Scalar::Int32 && is_predicate(inst.op)) return known_comparison(inst.op, a, b);
  }
  return wrapped(exact_range(function, inst, nullptr, assumed, [&](Value operand) {
    return function[operand].type == kInt32 ? known[operand] : Interval{};
  }));
}

}  // namespace cellwise::passes
