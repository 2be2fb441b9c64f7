#include "passes/prepare/cap_loops.hpp"

#include <fmt/core.h>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class LoopCapper final : public Rewriter {
 public:
  LoopCapper(const Function& source, int cap) : Rewriter(source), cap_(cap) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (!is_loop(inst.op)) return copy(old);

    const int iterations = inst.op == Op::Loop ? variable(kInt32) : -1;
    if (inst.op == Op::Loop) set(iterations, integer(0));
    const Value loop = open(inst.op, translate(inst).operands);
    map(old, loop);
    if (!outermost_) outermost_ = loop;
    if (inst.op == Op::For) {
      stop_if(expr(loop) >= cap_);
    } else {
      // A Loop may begin an iteration only to find that its condition fails, so count finished
      // ones.
      const Expr finished = expr(get(iterations));
      stop_if(finished > cap_);
      set(iterations, finished + 1);
    }
    rewrite_block(inst.body);
    close();
    if (outermost_ == loop) outermost_ = {};
    return loop;
  }

  void stop_if(Value exceeded) {
    fault(exceeded, fmt::format("a loop ran past the cap of {} rounds", cap_), integer(0));
    if_then(exceeded, [&] { exit(outermost_); });
  }

  int cap_;
  Value outermost_;
};

}  // namespace

Function cap_loops(const Function& cell, int cap) { return LoopCapper(cell, cap).run(); }

}  // namespace cellwise::passes
