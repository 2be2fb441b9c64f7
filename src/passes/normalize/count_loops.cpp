#include "passes/normalize/count_loops.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// What each variable that is stepped once an iteration is stepped by.
using Counters = std::map<int, Value>;

/// The loop goes on while `counter` has not reached `bound`, or passed it if `inclusive`.
struct Limit {
  Value test;
  int counter;
  Value bound;
  bool inclusive;
};

class LoopCounter final : public Rewriter {
 public:
  LoopCounter(const Function& source, const Assumptions& assumed)
      : Rewriter(source), ranges_(analyze_ranges(source, assumed)) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Set) {
      entry_ranges_[inst.variable()] = wrapped(ranges_[inst.operands[0]]);
    } else if (has_body(inst.op)) {
      auto on_entry = std::exchange(entry_ranges_, {});
      if (is_loop(inst.op)) {
        loop(old, on_entry);
      } else {
        if_else(
            operand(inst, 0), [&] { rewrite_apart(inst.body); },
            [&] { rewrite_apart(inst.otherwise); });
      }
      entry_ranges_ = std::move(on_entry);
      walk(source(), {old}, [&](Value, const Inst& inner) {
        if (inner.op == Op::Set) entry_ranges_.erase(inner.variable());
      });
      return {};
    }
    return copy(old);
  }

  void rewrite_apart(const Block& block) {
    entry_ranges_.clear();
    rewrite_block(block);
  }

  void loop(Value old, const std::map<int, Interval>& on_entry) {
    const Inst& inst = source()[old];
    std::set<Value> inside{old};
    walk(source(), inst.body, [&](Value value, const Inst&) { inside.insert(value); });
    const Counters counters = find_counters(inst, inside);

    Value count = inst.op == Op::For ? mapped(inst.operands[0]) : Value{};
    Value counted_test;
    if (const std::optional<Limit> limit = find_limit(inst, counters, inside)) {
      const auto start = on_entry.find(limit->counter);
      if (const Value iterations =
              count_iterations(*limit, counters.at(limit->counter),
                               start != on_entry.end() ? start->second : Interval{})) {
        count = count ? op(Op::Min, {count, iterations}) : iterations;
        counted_test = limit->test;
      } else if (can_count_from_zero(inst, *limit, counters)) {
        run_up_to_zero(inst, *limit);
        const Expr first = max(expr(get(limit->counter)), 0);
        count = max(expr(mapped(limit->bound)), 0) - first;
        counted_test = limit->test;
      }
    }
    if (!count) {
      copy(old);
      return;
    }

    std::map<int, Value> starts;
    for (const auto& [counter, step] : counters) starts[counter] = get(counter);
    repeat(count, [&](Value iteration) {
      map(old, iteration);
      for (const auto& [counter, step] : counters) {
        set(counter, expr(iteration) * mapped(step) + starts[counter]);
      }
      for (const Value value : inst.body) {
        if (value != counted_test) map(value, rewrite(value));
      }
    });
  }

  bool can_count_from_zero(const Inst& loop, const Limit& limit, const Counters& counters) const {
    const auto is_break = [&](Value value) { return source()[value].op == Op::BreakIf; };
    return loop.op == Op::Loop && !limit.inclusive &&
           source()[counters.at(limit.counter)].int32() == 1 &&
           std::ranges::count_if(loop.body, is_break) == 1 &&
           !contains(source(), loop.body, Op::Loop) && !contains(source(), loop.body, Op::For);
  }

  /// Between two Ints that come from data, there may be more iterations than an Int can count. So
  /// a copy of the loop takes those below zero, of which there are usually none.
  void run_up_to_zero(const Inst& loop, const Limit& limit) {
    if_then(expr(get(limit.counter)) < 0, [&] {
      open(Op::Loop);
      for (const Value value : loop.body) {
        if (value == limit.test) {
          break_if(op(Op::Or, {operand(source()[value], 0), expr(get(limit.counter)) >= 0}));
        } else {
          map(value, rewrite(value));
        }
      }
      close();
    });
  }

  Counters find_counters(const Inst& loop, const std::set<Value>& inside) const {
    std::map<int, int> assignments;
    std::map<Value, int> uses;
    walk(source(), loop.body, [&](Value, const Inst& inst) {
      for (const Value operand : inst.operands) ++uses[operand];
      if (inst.op == Op::Set) ++assignments[inst.variable()];
    });
    Counters counters;
    for (const Value value : loop.body) {
      const Inst& assignment = source()[value];
      if (assignment.op != Op::Set || assignments[assignment.variable()] != 1) continue;
      const Inst& sum = source()[assignment.operands[0]];
      if (sum.op != Op::Add || sum.type != kInt32) continue;
      for (const int side : {0, 1}) {
        const Value before = sum.operands[side];
        const Value step = sum.operands[1 - side];
        // A tally that the loop never looks at is cheaper as it is.
        const bool is_read = uses[before] > 1 || uses[assignment.operands[0]] > 1;
        if (is_read && source()[before].op == Op::Get &&
            source()[before].variable() == assignment.variable() && inside.contains(before) &&
            !inside.contains(step)) {
          counters[assignment.variable()] = step;
        }
      }
    }
    return counters;
  }

  /// The test must come before anything with an effect.
  std::optional<Limit> find_limit(const Inst& loop, const Counters& counters,
                                  const std::set<Value>& inside) const {
    const auto first = std::ranges::find_if(loop.body, [&](Value value) {
      return !is_pure(source()[value].op) && source()[value].op != Op::Get &&
             source()[value].op != Op::Load;
    });
    if (first == loop.body.end() || source()[*first].op != Op::BreakIf) return std::nullopt;
    const Inst& test = source()[source()[*first].operands[0]];
    if (test.op != Op::Lt && test.op != Op::Le) return std::nullopt;
    for (const int side : {0, 1}) {
      const Inst& read = source()[test.operands[side]];
      const Value bound = test.operands[1 - side];
      if (read.op != Op::Get || !counters.contains(read.variable()) || inside.contains(bound) ||
          !inside.contains(test.operands[side])) {
        continue;
      }
      const int step = constant_of(source(), counters.at(read.variable())).value_or(0);
      if (side == 1 ? step > 0 : step < 0)
        return Limit{*first, read.variable(), bound, test.op == Op::Lt};
    }
    return std::nullopt;
  }

  /// Empty where the counter or the count might wrap.
  Value count_iterations(const Limit& limit, Value step_value, Interval start) {
    const int step = source()[step_value].int32();
    const std::int64_t slack = std::abs(std::int64_t{step}) - (limit.inclusive ? 0 : 1);
    const Interval bound = wrapped(ranges_[limit.bound]);
    const Interval last = bound + Interval::point(step > 0 ? slack : -slack);
    if (!last.fits_int() || !(step > 0 ? last - start : start - last).fits_int() ||
        !Interval{}.contains(-std::int64_t{step})) {
      return {};
    }
    const Expr distance = (expr(mapped(limit.bound)) - get(limit.counter)) * (step > 0 ? 1 : -1);
    const Expr covered = distance + static_cast<int>(slack);
    return std::abs(step) == 1 ? covered : max(covered, 0) / std::abs(step);
  }

  ValueMap<Interval> ranges_;
  /// Of the variables that the current block has set.
  std::map<int, Interval> entry_ranges_;
};

}  // namespace

Function count_loops(const Function& function, const Assumptions& assumed) {
  return LoopCounter(function, assumed).run();
}

}  // namespace cellwise::passes
