#include "passes/analysis/liveness.hpp"

#include <ranges>

namespace cellwise::passes {
namespace {

using namespace ir;

VariableSet variables_where(const Function& function, const Block& block, const auto& is_wanted) {
  VariableSet variables;
  walk(function, block, [&](Value, const Inst& inst) {
    if (is_wanted(inst.op)) variables.push_back(inst.variable());
  });
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables;
}

class LivenessAnalysis {
 public:
  explicit LivenessAnalysis(const Function& function)
      : function_(function),
        result_{ValueMap<VariableSet>(function), ValueMap<VariableSet>(function),
                ValueMap<bool>(function)} {}

  Liveness run() {
    // The first sweep finds what each loop's body reads before setting it, which is all that a
    // back edge adds. So there is no need to iterate to a fixed point.
    for (const bool summarise : {true, false}) {
      summarising_ = summarise;
      live_.assign(function_.variables.size(), false);
      sweep(function_.body, {});
    }
    return std::move(result_);
  }

 private:
  void include(const VariableSet& variables) {
    for (const int variable : variables) live_[variable] = true;
  }

  /// Returns those of `variables` that are live, and marks them all as dead.
  VariableSet take(const VariableSet& variables) {
    VariableSet taken;
    for (const int variable : variables) {
      if (live_[variable]) taken.push_back(variable);
      live_[variable] = false;
    }
    return taken;
  }

  /// Turns what is live after the block into what is live before it.
  void sweep(const Block& block, const VariableSet& after_loop) {
    for (const Value value : std::views::reverse(block)) {
      const Inst& inst = function_[value];
      if (inst.op == Op::Get || inst.op == Op::GetAt) {
        live_[inst.variable()] = true;
      } else if (inst.op == Op::Set) {
        result_.dead[value] = !live_[inst.variable()];
        live_[inst.variable()] = false;
      } else if (inst.op == Op::BreakIf) {
        include(after_loop);
      } else if (inst.op == Op::If) {
        branch(value);
      } else if (is_loop(inst.op)) {
        loop(value);
      } else if (has_body(inst.op)) {
        sweep(inst.body, {});
      }
    }
  }

  /// Those of `accessed` that are live before the block, where `after` are live after it.
  VariableSet through(const Block& block, const VariableSet& accessed, const VariableSet& after,
                      const VariableSet& after_loop = {}) {
    include(after);
    sweep(block, after_loop);
    return take(accessed);
  }

  void branch(Value value) {
    const VariableSet accessed = variables_where(function_, {value}, is_variable_access);
    const VariableSet after = take(accessed);
    const VariableSet otherwise = through(function_[value].otherwise, accessed, after);
    result_.beside_body[value] = joined(after, otherwise);
    include(joined(through(function_[value].body, accessed, after), otherwise));
  }

  void loop(Value value) {
    const Block& body = function_[value].body;
    const VariableSet accessed = variables_where(function_, body, is_variable_access);
    const VariableSet& after = result_.beside_body[value] = take(accessed);
    if (summarising_) result_.read_first[value] = through(body, accessed, {});
    const VariableSet before = joined(after, result_.read_first[value]);
    if (!summarising_) through(body, accessed, before, after);
    include(before);
  }

  static VariableSet joined(const VariableSet& a, const VariableSet& b) {
    VariableSet both;
    std::ranges::set_union(a, b, std::back_inserter(both));
    return both;
  }

  const Function& function_;
  std::vector<bool> live_;
  bool summarising_ = true;
  Liveness result_;
};

}  // namespace

Liveness analyze_liveness(const Function& function) { return LivenessAnalysis(function).run(); }

VariableSet variables_used(const Function& function, const Block& block, Op op) {
  return variables_where(function, block, [&](Op each) { return each == op; });
}

}  // namespace cellwise::passes
