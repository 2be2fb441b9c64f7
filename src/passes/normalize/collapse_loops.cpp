#include "passes/normalize/collapse_loops.hpp"

#include <map>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class LoopCollapser final : public Rewriter {
 public:
  LoopCollapser(const Function& source, const Assumptions& assumed)
      : Rewriter(source), ranges_(analyze_ranges(source, assumed)) {}

 private:
  /// Whether one step of the outer loop moves everything as far as all the steps of the inner one.
  bool merges(Value outer, Value inner) const {
    const auto along = [&](Value loop) {
      return analyze_variance(source(), source().body, {.iterations_of = {loop}}).values;
    };
    const ValueMap<Variance> slow = along(outer);
    const ValueMap<Variance> fast = along(inner);
    const std::int64_t count = *constant_of(source(), source()[inner].operands[0]);
    const auto is_linear = [&](Value value) {
      return slow[value].stride[kPartAxis] && fast[value].stride[kPartAxis];
    };
    bool agrees = true;
    walk(source(), source()[outer].body, [&](Value value, const Inst& inst) {
      if (inst.type == kInt32 && is_elementwise(inst.op) && is_linear(value)) return;
      for (const Value operand : inst.operands) {
        agrees = agrees && (!is_linear(operand) || *slow[operand].stride[kPartAxis] ==
                                                       count * *fast[operand].stride[kPartAxis]);
      }
    });
    return agrees;
  }

  Value rewrite(Value old) override {
    constexpr int kMaxNestsAnalysed = 16;
    const Inst& inst = source()[old];
    if (inside_.contains(old)) {
      map(old, inside_.at(old));
      rewrite_block(inst.body);
      return {};
    }
    if (inst.op != Op::For) return copy(old);
    const Block nest = perfect_nest(source(), old);
    if (nest.size() < 2 || ++analysed_ > kMaxNestsAnalysed) return copy(old);
    std::int64_t length = 1;
    std::size_t merged = 1;
    for (; merged < nest.size() && merges(nest[merged - 1], nest[merged]); ++merged) {
      const std::int64_t longer =
          length * *constant_of(source(), source()[nest[merged]].operands[0]);
      const Interval outer = hull(wrapped(ranges_[inst.operands[0]]), Interval::point(1));
      if (!Interval{}.contains(longer) || !Interval{}.contains(longer * outer.high)) break;
      length = longer;
    }
    if (merged == 1) return copy(old);
    // Everything depends on the iterations only through their position in the whole nest, so the
    // innermost one may stand for that, while the others stay at zero.
    repeat(max(operand(inst, 0), 0) * static_cast<int>(length), [&](Value position) {
      for (std::size_t i = 0; i < merged; ++i)
        inside_[nest[i]] = i + 1 < merged ? integer(0) : position;
      rewrite(old);
    });
    return {};
  }

  ValueMap<Interval> ranges_;
  /// What stands for the iteration of each loop that has been merged.
  std::map<Value, Value> inside_;
  int analysed_ = 0;
};

}  // namespace

Function collapse_loops(const Function& cell, const Assumptions& assumed) {
  return LoopCollapser(cell, assumed).run();
}

Block perfect_nest(const Function& cell, Value loop) {
  Block nest{loop};
  for (;;) {
    Block impure = cell[nest.back()].body;
    std::erase_if(impure, [&](Value value) { return is_pure(cell[value].op); });
    if (impure.size() != 1 || cell[impure[0]].op != Op::For) return nest;
    const Inst& inner = cell[impure[0]];
    if (breaks(cell, inner) || constant_of(cell, inner.operands[0]) <= 0) return nest;
    nest.push_back(impure[0]);
  }
}

bool has_nested_loops(const Function& cell) {
  bool found = false;
  walk(cell, [&](Value, const Inst& inst) {
    for (const Value inner : inst.body)
      found = found || (inst.op == Op::For && cell[inner].op == Op::For);
  });
  return found;
}

}  // namespace cellwise::passes
