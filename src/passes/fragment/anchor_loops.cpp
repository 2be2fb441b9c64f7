#include "passes/fragment/anchor_loops.hpp"

#include "ir/rewriter.hpp"
#include "ir/uniforms.hpp"
#include "passes/analysis/liveness.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class LoopAnchorer final : public Rewriter {
 public:
  explicit LoopAnchorer(const Function& draw) : Rewriter(draw) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    const Value copied = copy(old);
    if (is_loop(inst.op) && contains(source(), inst.body, Op::Load)) {
      for (const int each : variables_used(source(), inst.body, Op::Set)) anchor(get(each));
      for (const int each : variables_used(source(), inst.body, Op::SetAt)) {
        const Value first = get_at(each, hidden_zero());
        function()[first].edit<attr::Variable>().in_range = true;
        anchor(first);
      }
    }
    if (inst.op == Op::Store && anchor_ >= 0) store_anchor(translate(inst));
    return copied;
  }

  Expr hidden_zero() { return expr(uniform(slot::kZero)); }

  void anchor(Value value) {
    if (anchor_ < 0) anchor_ = variable(kInt32);
    const Expr number = expr(value);
    const Expr bits = number.type() == kFloat32 ? number.apply(Op::Bitcast)
                      : number.type() == kBool  ? select(number, expr(integer(1)), 0)
                                                : number;
    set(anchor_, expr(get(anchor_)) + bits);
  }

  void store_anchor(Inst store) {
    if_then(!equal(hidden_zero(), 0), [&] {
      const Type stored = type(store.operands[1]);
      Value word = get(anchor_);
      if (stored.scalar == Scalar::Float32) word = op(Op::Bitcast, {word});
      if (stored.lanes > 1) word = splat(word, stored.lanes);
      store.operands[1] = word;
      append(std::move(store));
    });
  }

  /// The variable that keeps loops alive, or -1 until some loop needs it.
  int anchor_ = -1;
};

}  // namespace

Function anchor_loops(const Function& draw) { return LoopAnchorer(draw).run(); }

}  // namespace cellwise::passes
