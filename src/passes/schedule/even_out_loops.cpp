#include "passes/schedule/even_out_loops.hpp"

#include <algorithm>
#include <iterator>

#include "ir/rewriter.hpp"
#include "passes/analysis/liveness.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/uneven_loops.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class LoopEvener final : public Rewriter {
 public:
  LoopEvener(const Function& source, const Schedule& schedule, const Assumptions& assumed,
             const Target& target)
      : Rewriter(source),
        assumed_(assumed),
        ranges_(analyze_ranges(source, assumed)),
        liveness_(analyze_liveness(source)),
        whole_group_(schedule.stage > 0 && target.has_threads()),
        draws_(target.draws()),
        step_(whole_group_ ? schedule.stage : 1) {}

 private:
  /// Of a condition: whether it surely holds for all the cells, and whether it may hold for any.
  struct Bounds {
    Expr low;
    Expr high;

    Bounds negated() const { return {!high, !low}; }
  };

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Cells) cells_ = &inst;
    if (inst.op == Op::Set && wanted_ && holds(kept_, inst.variable())) {
      set(inst.variable(), select(expr(wanted_), operand(inst, 0), get(inst.variable())));
      return {};
    }
    if (cells_ == nullptr || !is_evenable(source(), old, ranges_) || !differs(inst.operands[0])) {
      return copy(old);
    }
    even_out(old);
    return {};
  }

  int span(int axis) const {
    return whole_group_ && axis != kPartAxis ? source().group.cells[axis]
                                             : source().shapes[cells_->shape()].axes[axis].span();
  }

  /// Among the cells that stay together.
  bool differs(Value value) const {
    const Inst& inst = source()[value];
    if (inst.op == Op::Cell) return span(inst.axis()) > 1;
    return is_elementwise(inst.op) &&
           std::ranges::any_of(inst.operands, [&](Value each) { return differs(each); });
  }

  Bounds bounds(Value value) {
    if (!differs(value)) return {expr(mapped(value)), expr(mapped(value))};
    const Inst& inst = source()[value];
    if (inst.op == Op::Cell) {
      const Expr first =
          whole_group_ ? group_origin(*this, inst.axis()) : operand(*cells_, inst.axis());
      const Expr last = first + (span(inst.axis()) - 1);
      // A draw may count its cells in flat order, and keeps them in the grid by itself.
      if (inst.axis() == kPartAxis || draws_) return {first, last};
      // A block may overhang the grid, but bounds checks were removed only for the cells inside.
      const auto [least, most] = assumed_.coordinates(inst.axis());
      return {max(first, static_cast<int>(least)), min(last, static_cast<int>(most))};
    }
    const Bounds a = bounds(inst.operands[0]);
    if (inst.op == Op::Not) return a.negated();
    const Bounds b = bounds(inst.operands[1]);
    if (inst.op == Op::Select) {
      const Bounds c = bounds(inst.operands[2]);
      return {select(a.low, b.low, select(a.high, min(b.low, c.low), c.low)),
              select(a.low, b.high, select(a.high, max(b.high, c.high), c.high))};
    }
    if (inst.op == Op::Lt || inst.op == Op::Le)
      return {a.high.apply(inst.op, b.low), a.low.apply(inst.op, b.high)};
    if (inst.op == Op::Eq || inst.op == Op::Ne) {
      const Bounds same{(a.high <= b.low) & (b.high <= a.low),
                        (a.low <= b.high) & (b.low <= a.high)};
      return inst.op == Op::Eq ? same : same.negated();
    }
    if (inst.op == Op::Sub) return {a.low - b.high, a.high - b.low};
    if (inst.op == Op::Mul && ranges_[inst.operands[1]].high < 0) {
      return {a.high * b.low, a.low * b.low};
    }
    return {a.low.apply(inst.op, b.low), a.high.apply(inst.op, b.high)};
  }

  void even_out(Value loop) {
    const Inst& inst = source()[loop];
    // The body relies on the range of its iteration, which the bounds might exceed.
    const auto most = static_cast<int>(std::max<std::int64_t>(ranges_[inst.operands[0]].high, 0));
    const auto [low, high] = bounds(inst.operands[0]);
    const Expr common = min(max(low, 0), most) / step_ * step_;
    repeat(common, [&](Value iteration) {
      map(loop, iteration);
      rewrite_block(inst.body);
    });
    kept_.clear();
    std::ranges::set_union(liveness_.beside_body[loop], liveness_.read_first[loop],
                           std::back_inserter(kept_));
    repeat(min(max(high, 0), most) - common, [&](Value later) {
      const Expr iteration = common + later;
      map(loop, iteration);
      wanted_ = iteration < operand(inst, 0);
      rewrite_block(inst.body);
      wanted_ = {};
    });
  }

  const Assumptions& assumed_;
  ValueMap<Interval> ranges_;
  Liveness liveness_;
  bool whole_group_;
  bool draws_;
  /// The common iterations are a whole number of these.
  int step_;
  const Inst* cells_ = nullptr;
  /// Whether the cell still runs the loop, and the variables that must not change if it does not.
  Value wanted_;
  VariableSet kept_;
};

}  // namespace

Function even_out_loops(const Function& program, const Schedule& schedule,
                        const Assumptions& assumed, const Target& target) {
  return LoopEvener(program, schedule, assumed, target).run();
}

bool has_uneven_loops(const Function& program) {
  bool found = false;
  walk(program, [&](Value, const Inst& inst) {
    found = found || (inst.op == Op::For && moves_with_cell(program, inst.operands[0]));
  });
  return found;
}

}  // namespace cellwise::passes
