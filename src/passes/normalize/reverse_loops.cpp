#include "passes/normalize/reverse_loops.hpp"

#include "ir/rewriter.hpp"
#include "passes/analysis/reductions.hpp"
#include "passes/analysis/uneven_loops.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// How many more of a loop's indices are the same along some axis once it is reversed.
int gain_from_reversing(const Function& cell, Value loop) {
  const Variances variances = analyze_variance(cell, cell.body, {.iterations_of = {loop}});
  const Variance& count = variances.values[cell[loop].operands[0]];
  int gain = 0;
  walk(cell, cell[loop].body, [&](Value, const Inst& inst) {
    if (inst.op != Op::Read) return;
    for (const Value index : inst.operands) {
      const auto& stride = variances.values[index].stride;
      for (int axis = 0; axis < 3; ++axis) {
        if (!stride[axis] || !stride[kPartAxis] || !count.stride[axis]) continue;
        const std::int64_t reversed =
            *stride[axis] + std::int64_t{*stride[kPartAxis]} * *count.stride[axis];
        gain += (reversed == 0 ? 1 : 0) - (*stride[axis] == 0 ? 1 : 0);
      }
    }
  });
  return gain;
}

class LoopReverser final : public Rewriter {
 public:
  explicit LoopReverser(const Function& source)
      : Rewriter(source), liveness_(analyze_liveness(source)) {}

 private:
  Value rewrite(Value old) override {
    constexpr int kMaxLoopsAnalysed = 16;
    const Inst& inst = source()[old];
    if (inst.op != Op::For || !moves_with_cell(source(), inst.operands[0]) ||
        ++analysed_ > kMaxLoopsAnalysed || contains(source(), inst.body, Op::Fault) ||
        !find_accumulators(source(), liveness_, old) || gain_from_reversing(source(), old) <= 0) {
      return copy(old);
    }
    repeat(operand(inst, 0), [&](Value iteration) {
      map(old, operand(inst, 0) - 1 - iteration);
      rewrite_block(inst.body);
    });
    return {};
  }

  Liveness liveness_;
  int analysed_ = 0;
};

}  // namespace

Function reverse_loops(const Function& cell) { return LoopReverser(cell).run(); }

}  // namespace cellwise::passes
