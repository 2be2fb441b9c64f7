#include "passes/schedule/split_border.hpp"

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/interior.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/schedule/recompute.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// Larger kernels are not compiled twice.
constexpr int kMaxSplitSize = 6000;
/// A border whose copies would come to more than this takes them in turn, to save compile time.
constexpr int kMaxBorderSize = 1000;
/// A border that holds more than this share of the blocks may be this many times as large.
constexpr double kWideBorder = 0.1;
constexpr int kWideBorderAllowance = 32;

/// Emits the test for the interior.
class InteriorTest {
 public:
  InteriorTest(Rewriter& to, const Inst& cells, const Interior& interior, int subgroup_size)
      : to_(to),
        cells_(cells),
        interior_(interior),
        subgroup_size_(subgroup_size),
        recompute_(to) {}

  Value emit() {
    Expr holds = to_.expr(to_.boolean(true));
    for (const auto& [below, above, strict, doubled] : interior_.requirements) {
      const Expr least = bounds(above).low;
      const Expr most = doubled ? bounds(below).high - least : bounds(below).high;
      holds = holds & (strict ? most < least : most <= least);
    }
    return holds;
  }

 private:
  struct Bounds {
    Expr low;
    Expr high;
  };

  Bounds literal(Interval range) {
    return {to_.expr(to_.integer(range.low)), to_.expr(to_.integer(range.high))};
  }

  Bounds bounds(Value value) {
    if (!known_.contains(value)) known_.emplace(value, derive(value));
    return known_.at(value);
  }

  Bounds derive(Value value) {
    if (!value) return literal(Interval::point(0));
    if (const auto reduced = interior_.replacements.find(value);
        reduced != interior_.replacements.end()) {
      const Bounds a = bounds(reduced->second.value);
      const Bounds b = bounds(reduced->second.minus);
      return {a.low - b.high, a.high - b.low};
    }
    if (interior_.bounding[value] == Bounding::Static)
      return literal(wrapped(interior_.ranges[value]));
    if (interior_.bounding[value] == Bounding::Fixed) return {recompute_(value), recompute_(value)};

    const Inst& inst = to_.source()[value];
    if (inst.op == Op::ThreadId) {
      const Expr first = to_.expr(to_.thread_id()) / subgroup_size_ * subgroup_size_;
      return {first, min(first + subgroup_size_, to_.source().group.threads[0]) - 1};
    }
    if (inst.op == Op::Cell) {
      const Bounds origin = bounds(cells_.operands[inst.axis()]);
      return {origin.low,
              origin.high + (to_.source().shapes[cells_.shape()].axes[inst.axis()].span() - 1)};
    }
    const Bounds a = bounds(inst.operands[0]);
    if (inst.op == Op::For) return {a.low.like(0), max(a.high, 1) - 1};
    const Bounds b = bounds(inst.operands[1]);
    if (inst.op == Op::Mul && interior_.ranges[inst.operands[1]].high < 0)
      return {a.high * b.low, a.low * b.low};
    const bool falls = inst.op == Op::Sub || inst.op == Op::UDiv;
    return {a.low.apply(inst.op, falls ? b.high : b.low),
            a.high.apply(inst.op, falls ? b.low : b.high)};
  }

  Rewriter& to_;
  const Inst& cells_;
  const Interior& interior_;
  int subgroup_size_;
  Recomputer recompute_;
  std::map<Value, Bounds> known_;
};

class BorderSplitter final : public Rewriter {
 public:
  BorderSplitter(const Function& source, const Assumptions& assumed, const Target& target)
      : Rewriter(source), assumed_(assumed), target_(target) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (interior_ != nullptr) return rewrite_interior(old);
    // What follows a wrong guess is too rare to be worth a second version.
    if (inst.op == Op::If && source()[inst.operands[0]].op == Op::Misguessed) {
      is_rare_ = true;
    }
    if (inst.op != Op::Cells || is_rare_ || code_size(source(), inst.body) > kMaxSplitSize)
      return copy(old);

    const bool by_subgroup = target_.has_threads() && !cooperates(source(), inst.body);
    const Interior interior = analyze_interior(source(), inst, assumed_, by_subgroup);
    if (interior.requirements.empty()) return copy(old);
    if_else(
        InteriorTest(*this, inst, interior, target_.subgroup_size).emit(),
        [&] {
          interior_ = &interior;
          copy(old);
          interior_ = nullptr;
        },
        [&] { border(old); });
    return {};
  }

  Value rewrite_interior(Value old) {
    if (const auto found = interior_->outcomes.find(old); found != interior_->outcomes.end()) {
      return boolean(found->second);
    }
    const auto found = interior_->replacements.find(old);
    if (found == interior_->replacements.end()) return copy(old);
    const auto [value, minus] = found->second;
    return minus ? expr(mapped(value)) - mapped(minus) : mapped(value);
  }

  void border(Value old) {
    const Inst& cells = source()[old];
    const BlockShape& shape = source().shapes[cells.shape()];
    int copies = 1;
    for (const BlockShape::Axis& axis : shape.axes) copies *= axis.count;
    double share = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int tile = target_.has_threads() ? source().group.cells[axis] : shape.axes[axis].span();
      if (const int extent = assumed_.typical_extent(axis); extent > tile)
        share += 2.0 * tile / extent;
    }
    const bool matters = share > kWideBorder && !target_.emulates_threads && !target_.draws();
    const int most = kMaxBorderSize * (matters ? kWideBorderAllowance : 1);
    const bool is_large = copies * code_size(source(), cells.body) > most * target_.vector_lanes;
    if (is_large && !cooperates(source(), cells.body))
      return rewrite_in_turns(*this, cells, target_);
    copy(old);
  }

  const Assumptions& assumed_;
  const Target& target_;
  /// Set while the interior's version is being written.
  const Interior* interior_ = nullptr;
  bool is_rare_ = false;
};

}  // namespace

Function split_border(const Function& program, const Assumptions& assumed, const Target& target) {
  return BorderSplitter(program, assumed, target).run();
}

}  // namespace cellwise::passes
