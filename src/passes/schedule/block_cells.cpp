#include "passes/schedule/block_cells.hpp"

#include <functional>
#include <map>
#include <span>
#include <utility>

#include "ir/rewriter.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// A value whose lanes differ by a constant stride is held as a scalar: that of its first lane.
class BlockEmitter {
 public:
  BlockEmitter(Rewriter& to, const Inst& cells)
      : to_(to),
        source_(to.source()),
        cells_(cells),
        shape_(source_.shapes[cells.shape()]),
        lanes_(shape_.lane_axis >= 0 ? shape_.axes[shape_.lane_axis].count : 1),
        lane_axis_(lanes_ > 1 ? shape_.lane_axis : -1),
        variances_(analyze_variance(source_, cells.body, {.lane_axis = lane_axis_})),
        copies_(source_) {}

  void emit(std::span<const Value> block) {
    while (!block.empty()) {
      const std::span<const Value> run = block.first(run_length(block));
      for_each_copy(variance_of(run[0]), [&] {
        for (const Value old : run) instruction(old);
      });
      block = block.subspan(run.size());
    }
  }

 private:
  /// What decides how many copies an instruction has.
  const Variance& variance_of(Value old) const {
    const Inst& inst = source_[old];
    if (has_body(inst.op)) return variances_.paths[old];
    const bool assigns = inst.op == Op::Set || inst.op == Op::SetAt;
    return assigns ? variances_.variables[inst.variable()] : variances_.values[old];
  }

  /// A few steps of arithmetic are finished for one copy before the next begins, or each copy's
  /// intermediates would need registers at once. Longer runs would leave the copies no overlap.
  std::size_t run_length(std::span<const Value> block) const {
    constexpr std::size_t kLongest = 8;
    const auto joins = [&](Value old) {
      const Op op = source_[old].op;
      for (int axis = 0; axis < kAxes; ++axis) {
        if (has_copies(variance_of(old), axis) != has_copies(variance_of(block[0]), axis))
          return false;
      }
      return is_elementwise(op) || op == Op::Get || op == Op::Set;
    };
    std::size_t length = 0;
    while (length < std::min(block.size(), kLongest) && joins(block[length])) ++length;
    return std::max<std::size_t>(length, 1);
  }

  void instruction(Value old) {
    const Inst& inst = source_[old];
    if (inst.op == Op::If) return branch(old);
    if (is_loop(inst.op)) return loop(old);
    if (inst.op == Op::BreakIf) return leave_loop(inst.operands[0]);
    if (info(inst.op).effect == Effect::Assigns) return assign(old);
    define(old, compute(old));
  }

  bool has_copies(const Variance& variance, int axis) const {
    return axis != lane_axis_ && variance.varies(axis);
  }
  bool differs_by_lane(const Variance& variance) const {
    return lane_axis_ >= 0 && variance.varies(lane_axis_);
  }
  bool is_vector(const Variance& variance) const {
    return lane_axis_ >= 0 && variance.is_free(lane_axis_);
  }

  /// Selects each copy in turn, along the axes of `variance` where none is selected yet.
  void for_each_copy(const Variance& variance, const std::function<void()>& visit,
                     int axis = kAxes - 1) {
    if (axis < 0) return visit();
    if (selected_[axis] || !has_copies(variance, axis))
      return for_each_copy(variance, visit, axis - 1);
    for (int copy = 0; copy < shape_.axes[axis].count; ++copy) {
      selected_[axis] = copy;
      for_each_copy(variance, visit, axis - 1);
    }
    selected_[axis].reset();
  }

  /// Numbers the selected copy among those of something with this variance.
  int copy_of(const Variance& variance) const {
    int index = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      if (has_copies(variance, axis))
        index = index * shape_.axes[axis].count + selected_[axis].value_or(0);
    }
    return index;
  }

  void define(Value old, Value value) {
    const std::size_t index = copy_of(variances_.values[old]);
    copies_[old].resize(std::max(copies_[old].size(), index + 1));
    copies_[old][index] = value;
  }

  Expr held(Value old) const {
    return to_.expr(copies_[old].empty() ? to_.mapped(old)
                                         : copies_[old][copy_of(variances_.values[old])]);
  }

  Expr as_vector(Value old) {
    const Expr value = held(old);
    if (is_vector(variances_.values[old])) return value;
    const Expr first = to_.expr(to_.splat(value, lanes_));
    const int stride = *variances_.values[old].stride[lane_axis_];
    if (stride == 0) return first;
    Expr lane = to_.expr(to_.append({.op = Op::Iota, .type = kInt32.with_lanes(lanes_)}));
    if (first.type().width() == 64) lane = lane.apply(Op::Extend);
    return first + lane * to_.constant(first.type(), stride);
  }

  Expr as(bool vector, Value old) { return vector ? as_vector(old) : held(old); }

  Expr active() { return to_.expr(mask_ ? mask_ : to_.constant(kBool.with_lanes(lanes_), 1)); }
  Expr any(Value mask) { return to_.expr(to_.op(Op::Any, {mask})); }

  Value reduce(Op op, Expr vector) { return to_.op(Op::Reduce, {vector}, attr::Join{op}); }

  int variable(int old) {
    const Variance& variance = variances_.variables[old];
    const auto [entry, is_new] = variables_.try_emplace({old, copy_of(variance)});
    const auto [type, length] = source_.variables[old];
    if (is_new)
      entry->second = to_.variable(type.with_lanes(is_vector(variance) ? lanes_ : 1), length);
    return entry->second;
  }

  Expr index(Value old) { return as(differs_by_lane(variances_.values[old]), old); }

  Value compute(Value old) {
    const Inst& inst = source_[old];
    const bool vector = is_vector(variances_.values[old]);
    if (inst.op == Op::Cell) {
      return held(cells_.operands[inst.axis()]) +
             shape_.axes[inst.axis()].offset(selected_[inst.axis()].value_or(0));
    }
    if (inst.op == Op::CopyIndex)
      return to_.integer(selected_[inst.get<attr::GridAxis>().index].value_or(0));
    if (inst.op == Op::Get) return to_.get(variable(inst.variable()));
    if (inst.op == Op::GetAt) return to_.get_at(variable(inst.variable()), index(inst.operands[0]));
    if (inst.op == Op::Combine) {
      return lane_axis_ == kPartAxis ? reduce(inst.join(), as_vector(inst.operands[0]))
                                     : Value(held(inst.operands[0]));
    }
    Inst result{inst.op, inst.type, {}, inst.attributes};
    for (const Value operand : inst.operands) result.operands.push_back(as(vector, operand));
    if (vector) {
      if (inst.type != kVoid) result.type.lanes = lanes_;
      if (inst.op == Op::Fault) result.operands[0] = active() & result.operands[0];
      if (inst.op == Op::Atomic) result.operands.push_back(active());
      if (inst.op == Op::Load || inst.op == Op::Store) address_lanes(inst, result);
    }
    return to_.append(std::move(result));
  }

  void address_lanes(const Inst& old, Inst& access) {
    if (const auto stride = variances_.values[old.operands[0]].stride[lane_axis_]) {
      access.operands[0] = held(old.operands[0]);
      access.edit<attr::Access>().stride = *stride;
    }
    if (mask_of(old)) {
      access.operands.back() = active() & access.operands.back();
    } else {
      access.operands.push_back(active());
    }
  }

  void assign(Value old) {
    const Inst& inst = source_[old];
    const int target = variable(inst.variable());
    const Value at = inst.op == Op::SetAt ? index(inst.operands[0]) : Value{};
    Expr value = as(is_vector(variances_.variables[inst.variable()]), inst.operands.back());
    if (variances_.masked[old])
      value = select(active(), value, at ? to_.get_at(target, at) : to_.get(target));
    at ? to_.set_at(target, at, value) : to_.set(target, value);
  }

  void branch(Value old) {
    const Inst& inst = source_[old];
    if (!differs_by_lane(variances_.paths[old])) {
      return to_.if_else(
          held(inst.operands[0]), [&] { emit(inst.body); }, [&] { emit(inst.otherwise); });
    }
    const Expr condition = as_vector(inst.operands[0]);
    for (const bool taken : {true, false}) {
      const Value outer = std::exchange(mask_, active() & (taken ? condition : !condition));
      to_.if_then(any(mask_), [&] { emit(taken ? inst.body : inst.otherwise); });
      mask_ = outer;
    }
  }

  void loop(Value old) {
    const Inst& inst = source_[old];
    const Value outer_mask = mask_;
    const int outer_looping = std::exchange(looping_, -1);
    if (differs_by_lane(variances_.paths[old])) {
      looping_ = to_.variable(kBool.with_lanes(lanes_));
      to_.set(looping_, active());
    }

    std::vector<Value> count;
    const bool uneven = inst.op == Op::For && differs_by_lane(variances_.values[inst.operands[0]]);
    if (inst.op == Op::For) {
      count = {uneven ? reduce(Op::Max, as_vector(inst.operands[0]))
                      : Value(held(inst.operands[0]))};
    }
    define(old, to_.open(inst.op, count));
    if (looping_ >= 0) mask_ = to_.get(looping_);
    if (uneven) keep_looping(as_vector(old) < as_vector(inst.operands[0]));
    emit(inst.body);
    to_.close();
    mask_ = outer_mask;
    looping_ = outer_looping;
  }

  void leave_loop(Value condition) {
    if (differs_by_lane(variances_.values[condition])) return keep_looping(!as_vector(condition));
    to_.break_if(held(condition));
  }

  void keep_looping(Expr condition) {
    mask_ = active() & condition;
    to_.set(looping_, mask_);
    to_.break_if(!any(mask_));
  }

  Rewriter& to_;
  const Function& source_;
  const Inst& cells_;
  const BlockShape& shape_;
  int lanes_;
  int lane_axis_;
  Variances variances_;
  ValueMap<std::vector<Value>> copies_;
  std::map<std::pair<int, int>, int> variables_;

  std::array<std::optional<int>, kAxes> selected_;
  /// The active lanes; empty for all.
  Value mask_;
  /// The variable that holds the lanes still in the innermost loop, or -1 if they leave together.
  int looping_ = -1;
};

}  // namespace

Function block_cells(const Function& program) {
  return rewrite_each(program, [](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Cells) return std::nullopt;
    BlockEmitter(to, inst).emit(inst.body);
    return Value{};
  });
}

}  // namespace cellwise::passes
