#include <fmt/core.h>

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/fragment/only_floats.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class LoopBounder final : public Rewriter {
 public:
  LoopBounder(const Function& source, const Assumptions& assumed)
      : Rewriter(source), ranges_(analyze_ranges(source, assumed)) {
    function().fault_sites.push_back(
        {fmt::format("gles20 cannot run a loop past {} rounds; use another device", kLoopBound)});
  }

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (!is_loop(inst.op)) return copy(old);
    const bool counted = inst.op == Op::For;
    const Interval count = counted ? wrapped(ranges_[inst.operands[0]]) : Interval{};
    if (counted && count.high > kLoopBound) fault_at(*this, site(), operand(inst, 0) > kLoopBound);

    const auto bound = static_cast<int>(std::clamp<std::int64_t>(count.high, 0, kLoopBound));
    const Expr round = expr(open(Op::For, {integer(bound)}));
    map(old, round);
    if (counted && !count.is_point()) break_if(round >= operand(inst, 0));
    rewrite_block(inst.body);
    if (!counted) fault_at(*this, site(), equal(round, kLoopBound - 1));
    close();
    return round;
  }

  int site() const { return static_cast<int>(source().fault_sites.size()); }

  ValueMap<Interval> ranges_;
};

}  // namespace

Function bound_loops(const Function& program, const Assumptions& assumed) {
  return LoopBounder(program, assumed).run();
}

}  // namespace cellwise::passes
