#include "passes/normalize/unroll_loops.hpp"

#include <algorithm>
#include <set>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr int kMaxIterations = 15;
constexpr int kMaxSlidingIterations = 32;
constexpr int kMaxUnrolledCost = 1200;
/// Code with more instructions than this is not made any longer.
constexpr std::size_t kLongFunction = 20'000;

bool is_innermost(const Function& function, const Inst& loop) {
  return !contains(function, loop.body, Op::For) && !contains(function, loop.body, Op::Loop);
}

/// Whether an instruction is integer arithmetic on something that is `marked`.
bool derives_from(const Inst& inst, const auto& marked) {
  return inst.type == kInt32 && is_elementwise(inst.op) &&
         std::ranges::any_of(inst.operands, marked);
}

class Unroller final : public Rewriter {
 public:
  /// A factor of 0 asks for whole loops.
  Unroller(const Function& source, int factor)
      : Rewriter(source), factor_(factor), moves_with_cell_(source) {
    walk(source, [&](Value value, const Inst& inst) {
      moves_with_cell_[value] = inst.op == Op::Cell || derives_from(inst, [&](Value operand) {
                                  return moves_with_cell_[operand];
                                });
    });
  }

 private:
  /// Whether an index moves with both the iteration and the cell, so that once the loop is written
  /// out neighbouring cells are seen to read the same elements.
  bool slides(Value loop) const {
    std::set<Value> moves_with_iteration{loop};
    const auto moves = [&](Value value) { return moves_with_iteration.contains(value); };
    bool found = false;
    walk(source(), source()[loop].body, [&](Value value, const Inst& inst) {
      if (derives_from(inst, moves)) moves_with_iteration.insert(value);
      if (inst.op != Op::Read) return;
      for (const Value index : inst.operands)
        found = found || (moves(index) && moves_with_cell_[index]);
    });
    return found;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::For || !is_innermost(source(), inst)) return copy(old);
    if (std::max(source().insts.size(), function().insts.size()) > kLongFunction) return copy(old);
    const std::optional<int> count = constant_of(source(), inst.operands[0]);
    const int iterations = factor_ > 0 ? factor_ : count.value_or(kMaxSlidingIterations + 1);
    if (iterations * code_size(source(), inst.body) > kMaxUnrolledCost) return copy(old);

    // A break could not skip the iterations that are left over, nor leave a loop that is gone.
    const bool may_break = breaks(source(), inst);
    if (factor_ == 0 && !may_break &&
        (iterations <= kMaxIterations || (iterations <= kMaxSlidingIterations && slides(old)))) {
      write_iterations(old, expr(integer(0)), iterations);
    } else if (factor_ > 0 && (!may_break || (count && *count % factor_ == 0))) {
      const Expr total = max(operand(inst, 0), 0);
      const Expr left_over = total % factor_;
      repeat(total / factor_,
             [&](Value iteration) { write_iterations(old, expr(iteration) * factor_, factor_); });
      repeat(left_over, [&](Value iteration) {
        write_iterations(old, total / factor_ * factor_ + iteration, 1);
      });
    } else {
      return copy(old);
    }
    return {};
  }

  void write_iterations(Value loop, Expr first, int iterations) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      map(loop, first + iteration);
      rewrite_block(source()[loop].body);
    }
  }

  int factor_;
  ValueMap<bool> moves_with_cell_;
};

}  // namespace

Function unroll_short_loops(const Function& function) { return Unroller(function, 0).run(); }

Function unroll_inner_loops(const Function& function, int factor) {
  return Unroller(function, factor).run();
}

}  // namespace cellwise::passes
