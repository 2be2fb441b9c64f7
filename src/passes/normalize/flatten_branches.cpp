#include "passes/normalize/flatten_branches.hpp"

#include <map>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// About what a mispredicted branch costs.
constexpr int kMaxCost = 24;

class BranchFlattener final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  using Assignments = std::map<int, Value>;

  bool is_small(const Inst& branch) const {
    int cost = 0;
    const auto add = [&](Value, const Inst& inst) {
      const bool harmless = (is_pure(inst.op) && inst.op != Op::Call) || inst.op == Op::Get ||
                            inst.op == Op::GetAt || inst.op == Op::Set || inst.op == Op::If;
      cost += harmless ? cost_of(inst) : kMaxCost + 1;
    };
    walk(source(), branch.body, add);
    walk(source(), branch.otherwise, add);
    return cost <= kMaxCost;
  }

  Value current(const Assignments& assigned, int variable) {
    const auto found = assigned.find(variable);
    return found != assigned.end() ? found->second : get(variable);
  }

  /// Runs a block without setting its variables, and gives what they would hold.
  Assignments speculate(const Block& block, Assignments assigned) {
    for (const Value old : block) {
      const Inst& inst = source()[old];
      if (inst.op == Op::If) {
        assigned = merge(inst, assigned);
      } else if (inst.op == Op::Set) {
        assigned[inst.variable()] = operand(inst, 0);
      } else {
        map(old, inst.op == Op::Get ? current(assigned, inst.variable()) : copy(old));
      }
    }
    return assigned;
  }

  Assignments merge(const Inst& branch, const Assignments& before) {
    const Assignments taken = speculate(branch.body, before);
    const Assignments skipped = speculate(branch.otherwise, before);
    Assignments merged = taken;
    merged.insert(skipped.begin(), skipped.end());
    for (auto& [variable, value] : merged) {
      value = op(Op::Select,
                 {operand(branch, 0), current(taken, variable), current(skipped, variable)});
    }
    return merged;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op != Op::If || !is_small(inst)) return copy(old);
    for (const auto& [variable, value] : merge(inst, {})) set(variable, value);
    return {};
  }
};

}  // namespace

Function flatten_branches(const Function& function) { return BranchFlattener(function).run(); }

}  // namespace cellwise::passes
