#include "passes/legalize/hide_constants.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class ConstantHider final : public Rewriter {
 public:
  ConstantHider(const Function& source, const Target& target)
      : Rewriter(source), hides_indices_(source.buffers.size()) {
    if (!target.faults.bounds_buffers_by_constants) return;
    walk(source, [&](Value, const Inst& inst) {
      if (!is_memory_access(inst.op) || is_constant(inst.operands[0])) return;
      hides_indices_[inst.buffer()] = source.buffers[inst.buffer()].length == 0;
    });
  }

 private:
  bool is_constant(Value value) const { return source()[value].op == Op::Constant; }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (has_body(inst.op)) return copy(old);
    Inst result = translate(inst);
    for (int i = 0; i < std::ssize(inst.operands); ++i) {
      const Inst& used = source()[inst.operands[i]];
      if (used.op == Op::Constant && must_hide(inst, i, used)) {
        result.operands[i] = opaque(used.type, used.bits());
      }
    }
    return append(std::move(result));
  }

  bool must_hide(const Inst& user, int position, const Inst& constant) const {
    const Bits value = constant.bits();
    if (is_elementwise(user.op)) {
      // If it knew the Bool, the driver's compiler could undo hide_negations.
      if (constant.type == kBool) return true;
      if (position + 1 < std::ssize(user.operands)) return false;
      return std::ranges::all_of(user.operands, [&](Value each) { return is_constant(each); }) ||
             (is_division(user.op) && value == 0) ||
             (is_shift(user.op) && (value < 0 || value >= constant.type.width()));
    }
    if (position > 0) return false;
    if (user.op == Op::GetAt || user.op == Op::SetAt) {
      return value < 0 || value >= source().variables[user.variable()].length;
    }
    if (!is_memory_access(user.op)) return false;
    const int length = source().buffers[user.buffer()].length;
    return hides_indices_[user.buffer()] || value < 0 || (length > 0 && value >= length);
  }

  /// For each buffer.
  std::vector<bool> hides_indices_;
};

}  // namespace

Function hide_constants(const Function& program, const Target& target) {
  return ConstantHider(program, target).run();
}

}  // namespace cellwise::passes
