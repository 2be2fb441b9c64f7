#include "passes/legalize/hide_negations.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class NegationHider final : public Rewriter {
 public:
  explicit NegationHider(const Function& program) : Rewriter(program), compares_floats_(program) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::If && !inst.otherwise.empty() && compares_floats_[inst.operands[0]])
      return branch(inst);
    if (inst.type != kBool) return copy(old);
    if (inst.op == Op::Not) return operand(inst, 0) ^ opaque(kBool, 1);
    compares_floats_[old] =
        inst.op == Op::Get || std::ranges::any_of(inst.operands, [&](Value each) {
          return source()[each].type.is_float() || compares_floats_[each];
        });
    return copy(old);
  }

  /// The driver negates the condition itself if it finds the first side empty.
  Value branch(const Inst& inst) {
    if_else(
        operand(inst, 0) ^ opaque(kBool, 0), [&] { rewrite_block(inst.body); },
        [&] { rewrite_block(inst.otherwise); });
    return {};
  }

  ValueMap<bool> compares_floats_;
};

}  // namespace

Function hide_negations(const Function& program) { return NegationHider(program).run(); }

}  // namespace cellwise::passes
