#include "passes/simplify/simplify.hpp"

#include <utility>

#include "ir/rewriter.hpp"
#include "passes/analysis/liveness.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/simplify/folder.hpp"
#include "passes/simplify/remove_dead_code.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class Simplifier final : public Rewriter {
 public:
  Simplifier(const Function& source, const Assumptions& assumed)
      : Rewriter(source), numbering_(function()), folder_(function(), numbering_, assumed) {
    for (const Variable& variable : source.variables) {
      contents_.push_back(variable.length == 0 ? folder_.constant(variable.type, 0) : Value{});
    }
  }

 private:
  Value rewrite(Value old) override {
    Inst inst = translate(source()[old]);
    const Op op = inst.op;
    if (op == Op::Get) return content(inst.variable());
    if (op == Op::Set) return assign(std::move(inst));
    if (op == Op::If) return branch(old, std::move(inst));
    if (is_loop(op)) return loop(old, std::move(inst));
    if (has_body(op)) return construct(old, std::move(inst));
    if (op == Op::Load || op == Op::Store || op == Op::Atomic) return access(std::move(inst));
    if ((op == Op::BreakIf || op == Op::Fault) && is(inst.operands[0], false)) return {};
    // Whether a sum may wrap is decided anew, from the ranges that hold now.
    if (inst.relaxation() == Relaxation::NoWrap) inst.relax(Relaxation::None);
    return is_pure(op) ? folder_.fold(std::move(inst)) : folder_.append(std::move(inst));
  }

  bool is(Value condition, bool outcome) const {
    return constant_of(function(), condition) == (outcome ? 1 : 0);
  }

  void remember(int variable, Value value) {
    undo_.emplace_back(variable, std::exchange(contents_[variable], value));
  }

  Value content(int variable) {
    if (!contents_[variable]) {
      const Type type = source().variables[variable].type;
      remember(variable, folder_.append({Op::Get, type, {}, attr::Variable{variable}}));
    }
    return contents_[variable];
  }

  Value assign(Inst inst) {
    remember(inst.variable(), inst.operands[0]);
    return folder_.append(std::move(inst));
  }

  Value access(Inst inst) {
    const bool is_load = inst.op == Op::Load;
    if (mask_of(inst)) {
      if (is(inst.operands.back(), false))
        return is_load ? folder_.constant(inst.type, 0) : Value{};
      if (is(inst.operands.back(), true)) inst.operands.pop_back();
    }
    const bool unchanging = source().buffers[inst.buffer()].role == Buffer::Role::Input;
    return unchanging ? folder_.fold(std::move(inst)) : folder_.append(std::move(inst));
  }

  Value branch(Value old, Inst inst) {
    const auto known = constant_of(function(), inst.operands[0]);
    if (!known) return construct(old, std::move(inst));
    rewrite_block(*known != 0 ? source()[old].body : source()[old].otherwise);
    return {};
  }

  Value loop(Value old, Inst inst) {
    const Block& body = source()[old].body;
    if (inst.op == Op::For) {
      const Interval count = folder_.range(inst.operands[0]);
      if (count.high <= 0) return {};
      if (count == Interval::point(1) && !breaks(source(), source()[old])) {
        map(old, folder_.constant(kInt32, 0));
        rewrite_block(body);
        return {};
      }
    }
    // Read the variables that the loop never assigns before it, so that their values are invariant.
    for (const int variable : variables_used(source(), body, Op::Get)) content(variable);
    forget_what_is_set(body);
    return construct(old, std::move(inst));
  }

  Value construct(Value old, Inst inst) {
    const Value value = folder_.append(std::move(inst));
    map(old, value);
    fill(value, function()[value].body, source()[old].body);
    fill(value, function()[value].otherwise, source()[old].otherwise);
    forget_what_is_set(source()[old].body);
    forget_what_is_set(source()[old].otherwise);
    return value;
  }

  void fill(Value construct, Block& body, const Block& old_body) {
    const std::size_t mark = undo_.size();
    numbering_.enter(construct, body, guards_loads(function()[construct]));
    rewrite_block(old_body);
    numbering_.leave();
    for (; undo_.size() > mark; undo_.pop_back())
      contents_[undo_.back().first] = undo_.back().second;
  }

  /// Whether the construct may be all that keeps a load inside its array. Bounds checks are removed
  /// only if they hold for a loop's first iteration, so that one is safe even if it never runs. But
  /// scheduling makes loops that begin later, as for the iterations that unrolling leaves over.
  bool guards_loads(const Inst& construct) {
    if (!is_loop(construct.op)) return true;
    return source().scheduled && construct.op == Op::For &&
           folder_.range(construct.operands[0]).low <= 0;
  }

  void forget_what_is_set(const Block& block) {
    for (const int variable : variables_used(source(), block, Op::Set)) remember(variable, {});
  }

  ValueNumbering numbering_;
  Folder folder_;
  /// The value that each variable is known to hold, if any.
  std::vector<Value> contents_;
  std::vector<std::pair<int, Value>> undo_;
};

}  // namespace

Function simplify(const Function& function, const Assumptions& assumed) {
  return remove_dead_code(Simplifier(function, assumed).run());
}

}  // namespace cellwise::passes
