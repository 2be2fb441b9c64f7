#include "passes/numbers/loop_shapes.hpp"

#include <optional>
#include <utility>

namespace cellwise::passes::numbers {
namespace {

using namespace ir;

class ShapeFinder {
 public:
  explicit ShapeFinder(const Function& function)
      : function_(function), reads_(function), assignments_(function.variables.size()) {}

  std::map<Value, LoopShape> run() {
    block(function_.body, {}, false);
    return std::move(shapes_);
  }

 private:
  /// A value that was read from a variable during an iteration of `loop`.
  struct Read {
    int variable = -1;
    Value loop;
    int assignments_before = 0;
    bool precedes_steps = false;
  };

  void block(const Block& values, Value loop, bool is_unconditional) {
    for (const Value value : values) {
      const Inst& inst = function_[value];
      if (is_variable_access(inst.op) && function_.variables[inst.variable()].type == kNumber) {
        access(value, loop, is_unconditional);
      } else if (is_loop(inst.op)) {
        shapes_[value].outer = loop;
        block(inst.body, value, true);
      } else {
        if (inst.op == Op::If && is_unconditional) guard(inst, loop);
        block(inst.body, loop, false);
        block(inst.otherwise, loop, false);
      }
    }
  }

  void access(Value value, Value loop, bool is_unconditional) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Get || inst.op == Op::GetAt) {
      reads_[value] = {inst.variable(), loop, assignments_[inst.variable()],
                       loop && !is_stepped(inst.variable(), loop)};
      return;
    }
    const Value stored = inst.operands.back();
    const std::optional<Step> step =
        as_step(stored, inst.variable(), loop, is_unconditional && inst.op == Op::Set);
    ++assignments_[inst.variable()];
    if (step && inst.op == Op::Set)
      reads_[stored] = {inst.variable(), loop, assignments_[inst.variable()]};
    for (Value around = loop; around; around = shapes_[around].outer) {
      Changes& changes = shapes_[around].variables[inst.variable()];
      changes.only_steps = changes.only_steps && step;
      if (changes.only_steps) changes.steps.push_back(*step);
    }
  }

  bool is_stepped(int variable, Value loop) const {
    const std::map<int, Changes>& variables = shapes_.at(loop).variables;
    return variables.contains(variable) && !variables.at(variable).steps.empty();
  }

  std::optional<Step> as_step(Value stored, int variable, Value loop, bool is_unconditional) const {
    const Inst& sum = function_[stored];
    const int sides = sum.op == Op::Add ? 2 : sum.op == Op::Sub ? 1 : 0;
    for (int side = 0; side < sides; ++side) {
      const Read& read = reads_[sum.operands[side]];
      if (read.variable == variable && read.loop == loop &&
          read.assignments_before == assignments_[variable]) {
        return Step{stored, sum.operands[1 - side], sum.op == Op::Sub, loop, is_unconditional};
      }
    }
    return std::nullopt;
  }

  /// Records the guards of a branch that exits. Such an Exit leaves the loop or something around
  /// it.
  void guard(const Inst& branch, Value loop) {
    const auto exits = [&](const Block& arm) {
      return !arm.empty() && function_[arm.back()].op == Op::Exit;
    };
    if (!exits(branch.body) && !exits(branch.otherwise)) return;
    for (const auto [op, left, right] :
         implied_relations(function_, branch.operands[0], !exits(branch.body))) {
      if (op == Op::Eq) continue;
      for (const bool is_left : {true, false}) {
        const Read& read = reads_[is_left ? left : right];
        if (read.loop != loop || function_.variables[read.variable].length > 0) continue;
        std::vector<Guard>& guards = shapes_[loop].variables[read.variable].guards;
        const Value bound = is_left ? right : left;
        guards.push_back({op, bound, is_left, read.precedes_steps});
        if (op == Op::Ne) guards.push_back({op, bound, !is_left, read.precedes_steps});
      }
    }
  }

  const Function& function_;
  ValueMap<Read> reads_;
  std::vector<int> assignments_;
  std::map<Value, LoopShape> shapes_;
};

}  // namespace

std::vector<Relation> implied_relations(const Function& function, Value condition, bool outcome) {
  // Conditions share their parts, so following all of them could take exponential time.
  constexpr int kMaxParts = 64;
  std::vector<Relation> relations;
  std::vector<std::pair<Value, bool>> pending{{condition, outcome}};
  for (int parts = 0; !pending.empty() && parts < kMaxParts; ++parts) {
    const auto [value, holds] = pending.back();
    pending.pop_back();
    const Inst& inst = function[value];
    if (inst.op == Op::Not || inst.op == (holds ? Op::And : Op::Or)) {
      for (const Value part : inst.operands)
        pending.emplace_back(part, holds != (inst.op == Op::Not));
    } else if (is_predicate(inst.op) && inst.op != Op::IsNan &&
               function[inst.operands[0]].type == kNumber) {
      const Op opposite = inst.op == Op::Eq   ? Op::Ne
                          : inst.op == Op::Ne ? Op::Eq
                          : inst.op == Op::Lt ? Op::Le
                                              : Op::Lt;
      relations.push_back(holds ? Relation{inst.op, inst.operands[0], inst.operands[1]}
                                : Relation{opposite, inst.operands[1], inst.operands[0]});
    }
  }
  return relations;
}

std::map<Value, LoopShape> find_loop_shapes(const Function& function) {
  return ShapeFinder(function).run();
}

}  // namespace cellwise::passes::numbers
