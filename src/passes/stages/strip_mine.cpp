#include "passes/stages/strip_mine.hpp"

#include <map>

#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class StripMiner final : public Rewriter {
 public:
  StripMiner(const Function& source, Value loop, const Accumulators& accumulators, int length,
             Remainder remainder)
      : Rewriter(source),
        loop_(loop),
        accumulators_(accumulators),
        length_(length),
        remainder_(remainder) {}

  StripMined mine() {
    result_.cell = run();
    return std::move(result_);
  }

 private:
  Value rewrite(Value old) override {
    if (old == loop_) {
      const Expr count = max(operand(source()[old], 0), 0);
      whole_chunks(count);
      leftover(count);
      return {};
    }
    Inst inst = translate(source()[old]);
    if (inst.op == Op::Set && wanted_ && accumulators_.contains(inst.variable())) {
      inst.operands[0] = select(expr(wanted_), expr(inst.operands[0]), get(inst.variable()));
    } else if (is_variable_access(inst.op) && own_.contains(inst.variable())) {
      inst.edit<attr::Variable>().index = own_.at(inst.variable());
    }
    return has_body(inst.op) ? copy(old) : append(std::move(inst));
  }

  void run_iteration(Value iteration) {
    map(loop_, iteration);
    rewrite_block(source()[loop_].body);
  }

  void reset(int variable, Op join) {
    const Type type = function().variables[variable].type;
    set(variable, constant(type, identity_of(join, type.scalar)));
  }

  void whole_chunks(Expr count) {
    for (const int assigned : variables_used(source(), source()[loop_].body, Op::Set)) {
      own_[assigned] = variable(source().variables[assigned].type);
    }
    std::map<int, int> totals;
    for (const auto& [each, join] : accumulators_) {
      reset(totals[each] = variable(source().variables[each].type), join);
    }
    result_.chunks = count / length_;
    repeat(result_.chunks, [&](Value chunk) {
      result_.chunk = chunk;
      for (const auto& [each, join] : accumulators_) reset(own_[each], join);
      repeat(integer(length_), [&](Value step) { run_iteration(expr(chunk) * length_ + step); });
      for (const auto& [each, join] : accumulators_) result_.partials.push_back(get(own_[each]));
      for (auto partial = result_.partials.begin(); const auto& [each, join] : accumulators_) {
        set(totals[each], op(join, {get(totals[each]), *partial++}));
      }
    });
    own_.clear();
    for (const auto& [each, join] : accumulators_) {
      set(each, op(join, {get(each), result_.totals.emplace_back(get(totals[each]))}));
    }
  }

  void leftover(Expr count) {
    const Expr left = count % length_;
    if (remainder_ == Remainder::Loop) {
      return repeat(left,
                    [&](Value step) { run_iteration(expr(result_.chunks) * length_ + step); });
    }
    for (int back = length_ - 1; back > 0; --back) {
      wanted_ = left >= back;
      run_iteration(max(count - back, 0));
    }
    wanted_ = {};
  }

  Value loop_;
  const Accumulators& accumulators_;
  int length_;
  Remainder remainder_;
  /// A chunk's own stand-in for each variable that the loop sets.
  std::map<int, int> own_;
  /// Whether the iteration that is being written is one of the cell's.
  Value wanted_;
  StripMined result_;
};

}  // namespace

StripMined strip_mine(const Function& cell, Value loop, const Accumulators& accumulators,
                      int chunk_length, Remainder remainder) {
  return StripMiner(cell, loop, accumulators, chunk_length, remainder).mine();
}

}  // namespace cellwise::passes
