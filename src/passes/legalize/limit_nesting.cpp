#include "passes/legalize/limit_nesting.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// Fills in the height of each construct, which is 1 for one that holds no other.
int measure(const Function& program, const Block& block, ValueMap<int>& heights) {
  int tallest = 0;
  for (const Value value : block) {
    const Inst& inst = program[value];
    if (!has_body(inst.op)) continue;
    heights[value] = 1 + std::max(measure(program, inst.body, heights),
                                  measure(program, inst.otherwise, heights));
    tallest = std::max(tallest, heights[value]);
  }
  return tallest;
}

class NestingLimiter final : public Rewriter {
 public:
  NestingLimiter(const Function& source, int limit)
      : Rewriter(source), limit_(limit), heights_(source) {
    measure(source, source.body, heights_);
  }

 private:
  using Label = int;

  /// A construct that is being flattened into basic blocks.
  struct Region {
    /// The variable that holds the label of the next block to run.
    int next = 0;
    /// The nesting depth of the code inside the guards.
    int depth = 0;
    Label labels = 0;
  };

  /// Flattening adds two levels: a loop around the basic blocks for back edges, and each one's
  /// guard.
  static constexpr int kRegionLevels = 2;

  bool must_dissolve(Value construct, int depth) const {
    if (depth + heights_[construct] <= limit_ || heights_[construct] == 0) return false;
    // An outer loop is cheaper left structured, and a barrier must not end up under a guard.
    if (is_loop(source()[construct].op) && depth < limit_ / 2) return false;
    return !cooperates(source(), {construct});
  }

  bool dissolves_loop(Value value, int depth) const {
    const Inst& inst = source()[value];
    const auto within = [&](Value inner) {
      return must_dissolve(inner, depth) && dissolves_loop(inner, depth);
    };
    return is_loop(inst.op) || std::ranges::any_of(inst.body, within) ||
           std::ranges::any_of(inst.otherwise, within);
  }

  Value rewrite(Value old) override {
    if (must_dissolve(old, depth_)) {
      dissolve(old);
      return {};
    }
    fetch_operands(source()[old]);
    ++depth_;
    const Value value = copy(old);
    --depth_;
    return value;
  }

  void fetch_operands(const Inst& inst) {
    for (const Value used : inst.operands) {
      if (const auto home = spill_variables_.find(used); home != spill_variables_.end())
        map(used, get(home->second));
    }
  }

  /// Spills the value to a variable, since later basic blocks cannot see it. The simplifier removes
  /// the variables that are never read.
  void keep(Value old, Value value) { set(spill_variables_[old] = variable(type(value)), value); }

  void dissolve(Value construct) {
    Region region{variable(kInt32), depth_ + kRegionLevels};
    const int outer_depth = std::exchange(depth_, region.depth);
    const bool repeats = dissolves_loop(construct, region.depth);
    jump(region, 0);
    if (repeats) open(Op::Loop);
    open_block(region, 0);
    linearize(region, construct);
    const Label end = ++region.labels;
    jump(region, end);
    close();
    if (repeats) {
      break_if(equal(expr(get(region.next)), end));
      close();
    }
    depth_ = outer_depth;
  }

  void jump(const Region& region, Label to) { set(region.next, integer(to)); }
  void open_block(const Region& region, Label label) {
    open(Op::If, {equal(expr(get(region.next)), label)});
  }

  /// Ends a block with a jump, and begins the next.
  void cut(const Region& region, Label to, Label next) {
    jump(region, to);
    close();
    open_block(region, next);
  }

  /// The same, going on to the next block only if the condition holds.
  void cut_unless(Region& region, Value condition, Label otherwise) {
    const Label next = ++region.labels;
    set(region.next, select(expr(condition), expr(integer(next)), otherwise));
    close();
    open_block(region, next);
  }

  void linearize(Region& region, Value construct) {
    const Inst& inst = source()[construct];
    const Label after = ++region.labels;
    fetch_operands(inst);
    if (inst.op == Op::If) {
      const Label otherwise = ++region.labels;
      cut_unless(region, operand(inst, 0), otherwise);
      linearize(region, inst.body, {});
      cut(region, after, otherwise);
      linearize(region, inst.otherwise, {});
      return cut(region, after, after);
    }
    const Label top = ++region.labels;
    if (inst.op == Op::For) keep(construct, integer(0));
    cut(region, top, top);
    if (inst.op == Op::For) {
      fetch_operands(inst);
      cut_unless(region, expr(get(spill_variables_.at(construct))) < operand(inst, 0), after);
    }
    linearize(region, inst.body, after);
    if (inst.op == Op::For)
      set(spill_variables_.at(construct), expr(get(spill_variables_.at(construct))) + 1);
    cut(region, top, after);
  }

  void linearize(Region& region, const Block& block, Label after_loop) {
    for (const Value old : block) {
      const Inst& inst = source()[old];
      if (must_dissolve(old, region.depth)) {
        linearize(region, old);
      } else if (inst.op == Op::BreakIf) {
        fetch_operands(inst);
        cut_unless(region, !operand(inst, 0), after_loop);
      } else if (const Value value = rewrite(old); inst.type != kVoid && !has_body(inst.op)) {
        keep(old, value);
      }
    }
  }

  int limit_;
  ValueMap<int> heights_;
  std::map<Value, int> spill_variables_;
  int depth_ = 0;
};

}  // namespace

int nesting_depth(const Function& program) {
  ValueMap<int> heights(program);
  return measure(program, program.body, heights);
}

Function limit_nesting(const Function& program, int limit) {
  return NestingLimiter(program, limit).run();
}

}  // namespace cellwise::passes
