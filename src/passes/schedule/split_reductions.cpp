#include "passes/schedule/split_reductions.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>
#include <utility>

#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"
#include "ir/traits.hpp"
#include "passes/analysis/divisible_loops.hpp"
#include "passes/analysis/liveness.hpp"
#include "passes/schedule/recompute.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr int kMostJoinedAlone = 8;

class ReductionSplitter final : public Rewriter {
 public:
  ReductionSplitter(const Function& source, const Schedule& schedule, const Target& target)
      : Rewriter(source),
        parts_(schedule.parts),
        run_(schedule.lane_axis == kPartAxis ? schedule.run : 1),
        across_threads_(!target.has_vectors()),
        exchanged_(schedule.lane_axis == kPartAxis ? std::min(parts_, target.exchange_lanes) : 1),
        loops_(find_divisible_loops(source, find_cells(source).body, target)) {}

 private:
  Value rewrite(Value old) override {
    if (const auto loop = loops_.find(old); loop != loops_.end()) {
      loop->second.stores ? split_stores(old, loop->second) : split_sums(old, loop->second.sums);
      return {};
    }
    if (std::ranges::count(unmasked_, old) > 0) {
      Inst access = translate(source()[old]);
      access.operands.pop_back();
      return append(std::move(access));
    }
    if (source()[old].op == Op::Atomic && across_threads_ && !is_dealt_out_) {
      // Every thread of the cell comes here.
      if_then(equal(expr(cell(kPartAxis)), 0), [&] { copy(old); });
      return {};
    }
    const Value value = copy(old);
    if (Inst& inst = function()[value];
        is_variable_access(inst.op) && own_.contains(inst.variable())) {
      inst.edit<attr::Variable>().index = own_[inst.variable()];
    }
    return value;
  }

  void give_parts_variables(const Inst& loop) {
    for (const int assigned : variables_used(source(), loop.body, Op::Set)) {
      own_[assigned] = variable(source().variables[assigned].type);
    }
  }

  /// Masked stores are slow, so what is left over runs in order, as all does if the test fails.
  void split_stores(Value loop, const DivisibleLoop& divisible) {
    const Inst& inst = source()[loop];
    const Expr count = max(operand(inst, 0), 0);
    const Expr is_safe = (count >= parts_) & may_run_together(loop, divisible, count);
    // The branch keeps the loads that lose their masks from being hoisted.
    if_then(is_safe, [&] {
      give_parts_variables(inst);
      unmasked_ = divisible.tested;
      repeat(count / parts_, [&](Value turn) {
        map(loop, expr(turn) * parts_ + cell(kPartAxis));
        rewrite_block(inst.body);
      });
      unmasked_.clear();
      own_.clear();
    });
    const Expr done = select(is_safe, count / parts_ * parts_, 0);
    repeat(count - done, [&](Value later) {
      map(loop, done + later);
      rewrite_block(inst.body);
    });
  }

  /// Whether no two iterations of one turn meet in memory, and all pass the tests of their masks.
  Expr may_run_together(Value loop, const DivisibleLoop& divisible, Expr count) {
    std::set<Value> inside;
    walk(source(), source()[loop].body, [&](Value value, const Inst&) { inside.insert(value); });
    const auto at = [&](Value iteration) {
      return Recomputer(*this, [&, iteration](Value old) {
        return old == loop ? iteration : inside.contains(old) ? Value{} : mapped(old);
      });
    };
    Recomputer first = at(integer(0));
    Recomputer last = at(max(count - 1, 0));
    Expr all = expr(boolean(true));
    for (const auto& [stored, other, other_is_fixed] : divisible.hazards) {
      const Expr gap = first(other) - first(stored);
      all = all & (other_is_fixed ? !gap.apply(Op::ULt, count)
                                  : equal(gap, 0) | (gap >= parts_) | (gap <= -parts_));
    }
    for (const auto& [condition, index, rises] : divisible.tests) {
      all = all & first(condition) & last(condition);
      if (!index) continue;
      const Op order = source()[condition].op == Op::ULt ? Op::ULe : Op::Le;
      all = all & (rises ? first : last)(index).apply(order, (rises ? last : first)(index));
    }
    return all;
  }

  void split_sums(Value loop, const Accumulators& sums) {
    const Inst& inst = source()[loop];
    give_parts_variables(inst);
    for (const auto& [sum, join] : sums) {
      const Type type = source().variables[sum].type;
      set(own_[sum], constant(type, identity_of(join, type.scalar)));
    }

    const auto run_iteration = [&](Value iteration) {
      map(loop, iteration);
      rewrite_block(inst.body);
    };
    const Expr part = expr(cell(kPartAxis));
    const Expr count = max(operand(inst, 0), 0);
    const int step = parts_ * run_;
    is_dealt_out_ = true;
    repeat(count / step, [&](Value turn) {
      for (int i = 0; i < run_; ++i) run_iteration(expr(turn) * step + part * run_ + i);
    });
    repeat(integer(run_), [&](Value turn) {
      const Expr beyond = expr(turn) * parts_ + part;
      if_then(beyond < count % step, [&] { run_iteration(count / step * step + beyond); });
    });
    is_dealt_out_ = false;

    for (const auto& [sum, join] : sums) {
      const Expr partial = expr(get(own_[sum]));
      const Value total = across_threads_ ? join_threads(partial, join) : join_lanes(partial, join);
      set(sum, op(join, {get(sum), total}));
    }
    own_.clear();
  }

  Value join_lanes(Expr partial, Op join) { return op(Op::Combine, {partial}, attr::Join{join}); }

  /// Neighbouring threads join in registers, as far as they can.
  Value join_threads(Expr partial, Op join) {
    const int lanes = partial.type().width() == 32 ? exchanged_ : 1;
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      partial = partial.apply(join, exchange(partial, distance));
    return lanes == parts_ ? Value(partial) : join_in_memory(partial, join, lanes);
  }

  /// Each run of so many `lanes` agrees already.
  Value join_in_memory(Expr partial, Op join, int lanes) {
    const Extent3 cells = function().group.cells;
    const bool is_wide = (traits_of(source()) & (trait::kDoubles | trait::kLongs)) != 0;
    if (shared_ < 0) {
      shared_ = buffer({.role = Buffer::Role::Shared,
                        .storage = is_wide ? Storage::Int64 : Storage::Int32,
                        .length = cells[0] * cells[1] * parts_});
    }
    const bool is_padded = is_wide && partial.type().width() == 32;
    const auto if_so = [&](bool holds, Op conversion, Value value) {
      return holds ? op(conversion, {value}) : value;
    };
    const auto to_word = [&](Value number) {
      return if_so(is_padded, Op::Extend, if_so(partial.type().is_float(), Op::Bitcast, number));
    };
    const auto within_group = [&](int axis) {
      return expr(cell(axis)) - group_origin(*this, axis);
    };
    const Expr first = (within_group(1) * cells[0] + within_group(0)) * parts_;
    const Expr part = expr(cell(kPartAxis));
    const auto at = [&](Expr offset) {
      return if_so(partial.type().is_float(), Op::Bitcast,
                   if_so(is_padded, Op::Narrow, load(shared_, first + offset)));
    };

    store(shared_, first + part, to_word(partial));
    barrier();
    // Every thread can add up a few results itself, which saves barriers.
    const int left = lanes > 1 ? std::min(parts_ / lanes, kMostJoinedAlone) : 1;
    for (int half = parts_ / 2; half >= left * lanes; half /= 2) {
      if_then(part < half, [&] {
        store(shared_, first + part, to_word(op(join, {at(part), at(part + half)})));
      });
      barrier();
    }
    Value total = at(part.like(0));
    for (int i = 1; i < left; ++i) total = op(join, {total, at(part.like(i * lanes))});
    barrier();
    return total;
  }

  int parts_;
  int run_;
  bool across_threads_;
  /// How many parts can join by exchanging values.
  int exchanged_;
  std::map<Value, DivisibleLoop> loops_;
  /// Whether the code being written is for one part's share of a loop.
  bool is_dealt_out_ = false;
  /// The accesses whose masks are known to hold.
  Block unmasked_;
  /// Each part's own stand-in for the variables that the loop sets.
  std::map<int, int> own_;
  /// The shared buffer, which every sum uses in turn.
  int shared_ = -1;
};

}  // namespace

Function split_reductions(const Function& program, const Schedule& schedule, const Target& target) {
  return ReductionSplitter(program, schedule, target).run();
}

}  // namespace cellwise::passes
