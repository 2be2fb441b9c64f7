#include "passes/legalize/hide_signs.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class SignHider final : public Rewriter {
 public:
  explicit SignHider(const Function& function)
      : Rewriter(function), suspect_(function), bounds_a_loop_(function) {
    walk(function, [&](Value, const Inst& inst) {
      if (is_loop(inst.op)) find_bounds(inst);
    });
  }

 private:
  Value rewrite(Value old) override {
    const Value value = hide_in_extremes(old);
    return bounds_a_loop_[old] ? hidden(value) : value;
  }

  /// Whether a driver could keep it as another number with a minus sign.
  bool is_negation(Value value) const {
    const Inst& inst = source()[value];
    if (!inst.type.is_integer()) return false;
    const auto is_constant = [&](int index) {
      return source()[inst.operands[index]].op == Op::Constant;
    };
    if (inst.op == Op::Mul) return is_constant(1) && source()[inst.operands[1]].bits() < 0;
    if (inst.op == Op::Sub) return is_constant(0);
    if (inst.op == Op::Add) return is_constant(1) && is_negation(inst.operands[0]);
    return inst.op == Op::Neg || inst.op == Op::Not || inst.op == Op::Get;
  }

  /// Its count, and whatever it compares with that stands before it, if it can break.
  void find_bounds(const Inst& loop) {
    if (loop.op == Op::For && is_negation(loop.operands[0]))
      bounds_a_loop_[loop.operands[0]] = true;
    if (!breaks(source(), loop)) return;
    std::set<Value> inside;
    walk(source(), loop.body, [&](Value value, const Inst& inst) {
      inside.insert(value);
      if (inst.type != kBool) return;
      for (const Value each : inst.operands) {
        if (!inside.contains(each) && is_negation(each)) bounds_a_loop_[each] = true;
      }
    });
  }

  Value hide_in_extremes(Value old) {
    const Inst& inst = source()[old];
    if (inst.type != kInt32 && inst.type != kInt64) return copy(old);
    if (inst.op == Op::Abs) return hidden(copy(old));
    suspect_[old] = may_negate(inst);
    if (!picks_extreme(inst)) return copy(old);
    Inst extreme = translate(inst);
    for (int i = 0; i < std::ssize(inst.operands); ++i) {
      if (suspect_[inst.operands[i]]) extreme.operands[i] = hidden(operand(inst, i));
    }
    return append(std::move(extreme));
  }

  bool may_negate(const Inst& inst) const {
    constexpr std::array kMayNegate{Op::Neg, Op::Sub, Op::Not, Op::Xor, Op::Get, Op::GetAt};
    if (std::ranges::count(kMayNegate, inst.op) > 0) return true;
    if (inst.op == Op::Mul) {
      return constant_of(source(), inst.operands[1]).value_or(-1) < 0 || suspect_[inst.operands[0]];
    }
    return is_elementwise(inst.op) && !picks_extreme(inst) &&
           std::ranges::any_of(inst.operands, [&](Value each) { return suspect_[each]; });
  }

  /// A driver also turns `a < b ? a : b` into a minimum or maximum.
  bool picks_extreme(const Inst& inst) const {
    if (inst.op != Op::Select)
      return inst.op == Op::Min || inst.op == Op::Max || inst.op == Op::UMin || inst.op == Op::UMax;
    const auto& compared = source()[inst.operands[0]].operands;
    return std::ranges::is_permutation(compared, std::array{inst.operands[1], inst.operands[2]});
  }

  ValueMap<bool> suspect_;
  ValueMap<bool> bounds_a_loop_;
};

}  // namespace

Function hide_signs(const Function& function) { return SignHider(function).run(); }

}  // namespace cellwise::passes
