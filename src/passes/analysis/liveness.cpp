#include "passes/analysis/liveness.hpp"

#include <algorithm>
#include <ranges>

namespace cellwise::passes {
namespace {

using namespace ir;

void include(VariableSet& set, const VariableSet& more) {
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (more[i]) set[i] = true;
  }
}

class LivenessAnalysis {
 public:
  explicit LivenessAnalysis(const Function& function)
      : function_(function),
        none_(function.variables.size()),
        result_{ValueMap<VariableSet>(function), ValueMap<VariableSet>(function),
                ValueMap<bool>(function)} {}

  Liveness run() {
    // The first sweep finds what each loop's body reads before setting it, which is all that a
    // back edge adds. So there is no need to iterate to a fixed point.
    for (const bool summarise : {true, false}) {
      summarising_ = summarise;
      VariableSet live = none_;
      sweep(function_.body, live, none_);
    }
    return std::move(result_);
  }

 private:
  /// Turns what is live after the block into what is live before it.
  void sweep(const Block& block, VariableSet& live, const VariableSet& after_loop) {
    for (const Value value : std::views::reverse(block)) {
      const Inst& inst = function_[value];
      switch (inst.op) {
        case Op::Get:
        case Op::GetAt: live[inst.id] = true; break;
        case Op::Set:
          result_.dead[value] = !live[inst.id];
          live[inst.id] = false;
          break;
        case Op::BreakIf: include(live, after_loop); break;
        case Op::If: branch(value, live); break;
        case Op::Loop:
        case Op::For: loop(value, live); break;
        default: sweep(inst.body, live, none_);
      }
    }
  }

  void branch(Value value, VariableSet& live) {
    VariableSet otherwise = live;
    sweep(function_[value].otherwise, otherwise, none_);
    result_.beside_body[value] = live;
    include(result_.beside_body[value], otherwise);
    sweep(function_[value].body, live, none_);
    include(live, otherwise);
  }

  void loop(Value value, VariableSet& live) {
    if (summarising_) {
      result_.read_first[value] = none_;
      sweep(function_[value].body, result_.read_first[value], none_);
    }
    result_.beside_body[value] = live;
    include(live, result_.read_first[value]);
    if (!summarising_) {
      VariableSet inside = live;
      sweep(function_[value].body, inside, result_.beside_body[value]);
    }
  }

  const Function& function_;
  VariableSet none_;
  bool summarising_ = true;
  Liveness result_;
};

}  // namespace

Liveness analyze_liveness(const Function& function) { return LivenessAnalysis(function).run(); }

std::vector<int> variables_used(const Function& function, const Block& block, Op op) {
  std::vector<int> variables;
  walk(function, block, [&](Value, const Inst& inst) {
    if (inst.op == op) variables.push_back(inst.id);
  });
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables;
}

}  // namespace cellwise::passes
