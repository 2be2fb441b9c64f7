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
    if (counted && count.high > kLoopBound) fault_in_no_cell(operand(inst, 0) > kLoopBound, site());

    const auto bound = static_cast<int>(std::clamp<std::int64_t>(count.high, 0, kLoopBound));
    const Expr iteration = expr(open(Op::For, {integer(bound)}));
    map(old, iteration);
    if (counted && !count.is_point()) break_if(iteration >= operand(inst, 0));
    rewrite_block(inst.body);
    if (!counted) fault_in_no_cell(equal(iteration, kLoopBound - 1), site());
    close();
    return iteration;
  }

  int site() const { return static_cast<int>(source().fault_sites.size()); }

  ValueMap<Interval> ranges_;
};

}  // namespace

Function bound_loops(const Function& program, const Assumptions& assumed) {
  // The mark that a fragment leaves has one byte for its site, counted from 1.
  constexpr int kMostSites = 255;
  Function bounded = LoopBounder(program, assumed).run();
  walk(bounded, [&](Value, const Inst& inst) {
    if (inst.op != Op::Fault || inst.site() < kMostSites) return;
    throw DeviceError(fmt::format(
        "gles20 cannot tell over {} checks apart, as kernel '{}' needs; use another device",
        kMostSites, program.name));
  });
  return bounded;
}

}  // namespace cellwise::passes
