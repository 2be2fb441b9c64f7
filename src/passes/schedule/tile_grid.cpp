#include "passes/schedule/tile_grid.hpp"

#include <bit>
#include <utility>

#include "ir/matrix_unit.hpp"
#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class GridTiler final : public Rewriter {
 public:
  GridTiler(const Function& source, const Schedule& schedule, const Assumptions& assumed,
            const Target& target)
      : Rewriter(source),
        schedule_(schedule),
        assumed_(assumed),
        line_cells_(target.cache_line_bytes / 4) {
    function().scheduled = true;
    for (const int axis : {0, 1}) {
      function().group.cells[axis] = schedule.block[axis] * schedule.group[axis];
    }
    function().group.cells[2] = schedule.block[2];
    overhangs_[2] = !assumed.is_covered_by(2, schedule.block[2]);
  }

  /// One core takes the group's blocks in turn.
  Function for_vectors() {
    BlockShape shape{.lane_axis = schedule_.lane_axis};
    shape.axes[2] = {schedule_.block[2], schedule_.block[2]};
    shape.axes[kPartAxis] = {schedule_.parts, schedule_.parts};
    std::vector<Value> origin{{}, {}, group_origin(*this, 2), integer(0)};
    for (const int axis : {1, 0}) {
      const int block = schedule_.block[axis];
      shape.axes[axis] = {block, block};
      overhangs_[axis] = !assumed_.is_covered_by(axis, block);
      if (axis == 0 && shifts_rows()) {
        origin[0] = open_shifted_row(expr(origin[2]) * size(1) + origin[1]);
        continue;
      }
      const Expr first = group_origin(*this, axis);
      const Value blocks =
          assumed_.is_covered_by(axis, function().group.cells[axis])
              ? integer(schedule_.group[axis])
              : min(max(end(axis) - 1 - first, 0) / block + 1, schedule_.group[axis]);
      origin[axis] = first + expr(open(Op::For, {blocks})) * block;
    }
    open_cells(*this, origin, shape);
    // A packed panel repeats the last cell by itself, and its loop must not be under a branch.
    if (const int axis = schedule_.lane_axis; overhangs_[axis] && schedule_.stage == 0) {
      open(Op::If, {expr(cell(axis)).apply(Op::ULt, end(axis))});
      overhangs_[axis] = false;
    }
    return compute_cell();
  }

  /// Each thread has one block.
  Function for_threads() {
    const std::array<int, kAxes> threads{schedule_.group[0], schedule_.group[1], 1,
                                         schedule_.parts};
    function().group.threads[0] = threads[0] * threads[1] * threads[kPartAxis];
    std::vector<Value> origin(kAxes, group_origin(*this, 2));
    const int first = schedule_.lane_axis;
    place_thread(threads, origin);

    // Along the lane axis, threads take turns, so that together they touch successive addresses.
    BlockShape shape;
    shape.axes[2] = {schedule_.block[2], schedule_.block[2]};
    for (const int axis : {0, 1}) {
      const int block = schedule_.block[axis];
      const int run = axis == first || schedule_.stage > 0 ? schedule_.run : block;
      shape.axes[axis] = {block, run, run * threads[axis]};
      origin[axis] = group_origin(*this, axis) + expr(origin[axis]) * run;
      overhangs_[axis] = !assumed_.is_covered_by(axis, function().group.cells[axis]);
    }
    stores_once_ = schedule_.parts > 1;
    open_cells(*this, origin, shape);
    return compute_cell();
  }

  /// Each thread has the cells whose sums a matrix unit leaves in its registers.
  Function for_matrix_units() {
    const int row_axis = schedule_.matrix_axis;
    WorkGroup& group = function().group;
    group.threads[0] = schedule_.group[0] * schedule_.group[1];
    if (row_axis == 2) std::swap(group.cells[1], group.cells[2]);
    BlockShape shape;
    shape.axes[0] = matrix::own_columns(group.cells[0]);
    shape.axes[row_axis] = matrix::kOwnRows;
    const Expr thread = expr(thread_id());
    std::vector<Value> origin(kAxes, integer(0));
    for (const int axis : {0, 1, 2}) {
      origin[axis] = group_origin(*this, axis);
      overhangs_[axis] = !assumed_.is_covered_by(axis, group.cells[axis]);
    }
    origin[0] = matrix::first_column(thread) + origin[0];
    origin[row_axis] = matrix::first_row(thread) + origin[row_axis];
    open_cells(*this, origin, shape);
    return compute_cell();
  }

 private:
  Expr end(int axis) { return expr(uniform(slot::kEnd + axis)); }

  bool shifts_rows() const {
    const Interval width = assumed_.ranges[slot::kSize];
    const int block = schedule_.block[0];
    return schedule_.lane_axis == 0 && schedule_.block[1] * schedule_.block[2] == 1 &&
           schedule_.stage == 0 && width.is_point() &&
           assumed_.coordinates(0) == Interval{0, width.low - 1} &&
           assumed_.ranges[slot::kBegin].is_point() && assumed_.coordinates(1).high > 0 &&
           width.low % line_cells_ != 0 && block % line_cells_ == 0 &&
           Interval{4 * block, function().group.cells[0]}.contains(width);
  }

  /// Begins a row's blocks a little before it, on a cache line of the output, since rows of an odd
  /// length do not. Opens the loop over them, and gives the first cell of each.
  Value open_shifted_row(Expr row) {
    const Expr start = row * size(0);
    const Expr first = start.in_domain(Op::UDiv, line_cells_) * line_cells_ - start;
    const Expr blocks =
        (end(0) - 1 + start.in_domain(Op::URem, line_cells_)) / schedule_.block[0] + 1;
    return first + expr(open(Op::For, {blocks})) * schedule_.block[0];
  }

  /// Takes the thread's number apart into its position along each axis of the group.
  void place_thread(std::array<int, kAxes> threads, std::vector<Value>& position) {
    Expr thread = expr(thread_id());
    const auto take = [&](int count) { return std::exchange(thread, thread / count) % count; };
    // 32 threads that run in step read the least of a staged tile when they form a near square.
    if (schedule_.stage > 0 && threads[0] % 8 == 0 && threads[1] % 4 == 0) {
      const Expr x = take(8);
      const Expr y = take(4);
      position[0] = x + take(threads[0] / 8) * 8;
      position[1] = y + take(threads[1] / 4) * 4;
      position[kPartAxis] = integer(0);
      return;
    }
    const int first = schedule_.lane_axis;
    for (const int axis : {first, first == 0 ? 1 : 0, first == kPartAxis ? 1 : kPartAxis}) {
      position[axis] = take(threads[axis]);
    }
  }

  Function compute_cell() {
    // A cell that writes to its arguments must not be repeated.
    if (source().writes_parameters()) {
      open(Op::If, {is_in_grid(1)});
      overhangs_ = {};
    }
    zero_variables(*this);
    return run();
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Cell && overhangs_[inst.axis()]) {
      return expr(cell(inst.axis())).apply(Op::UMin, end(inst.axis()) - 1);
    }
    if (inst.op != Op::Yield) return copy(old);

    const Type address = source().has_long_outputs ? kInt64 : kInt32;
    const Expr position = expr(flat_cell(address));
    auto yielded = inst.operands.begin();
    for (int index = 0; const Output& output : source().outputs) {
      const int id = buffer({Buffer::Role::Output, index++, output.storage});
      const Value mask = should_store(output);
      // A planar output is a whole grid of elements, and then the next.
      const int together = output.is_planar ? output.components : output.numbers();
      for (int plane = 0; plane < output.numbers() / together; ++plane) {
        const Expr first =
            (plane > 0 ? position + count_cells(address) * plane : position) * together;
        for (int i = 0; i < together; ++i) store(id, first + i, mapped(*yielded++), mask);
      }
    }
    return {};
  }

  Expr count_cells(Type type) {
    return expr(widened(size(0), type)) * widened(size(1), type) * widened(size(2), type);
  }

  Value should_store(const Output& output) {
    const Expr inside = is_in_grid(may_write_padding(output) ? schedule_.run : 1);
    return stores_once_ ? inside & equal(expr(cell(kPartAxis)), 0) : inside;
  }

  /// Whether the cell is, or along x the first of its run of so many.
  Expr is_in_grid(int run_along_x) {
    Expr inside = expr(boolean(true));
    for (const int axis : {0, 1, 2}) {
      if (!overhangs_[axis]) continue;
      const int run = axis == 0 ? run_along_x : 1;
      const Expr first_of_run = expr(cell(axis)).apply(Op::UDiv, run) * run;
      inside = inside & first_of_run.apply(Op::ULt, end(axis));
    }
    return inside;
  }

  /// Buffers are padded to 16 bytes, so the last run of a single row can be stored whole.
  bool may_write_padding(const Output& output) const {
    const auto& ranges = assumed_.ranges;
    return !output.is_planar && std::has_single_bit(output.bytes()) && output.bytes() <= 4 &&
           ranges[slot::kSize].is_point() && ranges[slot::kEnd] == ranges[slot::kSize] &&
           ranges[slot::kSize + 1].high == 1 && ranges[slot::kSize + 2].high == 1;
  }

  const Schedule& schedule_;
  const Assumptions& assumed_;
  /// The words in a cache line.
  int line_cells_;
  std::array<bool, kAxes> overhangs_{};
  /// Several threads end with each cell's result.
  bool stores_once_ = false;
};

}  // namespace

Function tile_grid(const Function& function, const Schedule& schedule, const Assumptions& assumed,
                   const Target& target) {
  GridTiler tiler(function, schedule, assumed, target);
  if (target.has_matrix_units() && schedule.matrix_axis > 0) return tiler.for_matrix_units();
  return target.has_vectors() ? tiler.for_vectors() : tiler.for_threads();
}

Expr group_origin(Builder& builder, int axis) {
  const Expr group{builder, builder.group_id(axis)};
  return group * builder.function().group.cells[axis] + builder.uniform(slot::kBegin + axis);
}

void open_cells(Builder& builder, std::vector<Value> origin, const BlockShape& shape) {
  Function& function = builder.function();
  builder.open(Op::Cells, std::move(origin), attr::Shape{static_cast<int>(function.shapes.size())});
  function.shapes.push_back(shape);
}

void zero_variables(Rewriter& to) {
  for (int variable = 0; const auto [type, length] : to.source().variables) {
    const Value zero = to.constant(type, 0);
    if (length == 0) {
      to.set(variable, zero);
    } else {
      to.repeat(to.integer(length), [&](Value index) { to.set_at(variable, index, zero); });
    }
    ++variable;
  }
}

void rewrite_in_turns(Rewriter& to, const Inst& cells, const Target& target) {
  BlockShape shape = to.source().shapes[cells.shape()];
  std::vector<Value> origin = to.translate(cells).operands;
  for (const int axis : {2, 1, 0}) {
    const auto [count, run, step] = shape.axes[axis];
    // A shader keeps its runs along x, whose stores must stay vectors.
    int kept = axis == 0 && !target.has_vectors() ? run : 1;
    if (axis == shape.lane_axis) kept = std::min(count, target.vector_lanes);
    const Expr first = to.expr(to.open(Op::For, {to.integer(count / kept)})) * kept;
    origin[axis] = first / run * step + first % run + origin[axis];
    shape.axes[axis] = {kept, kept};
  }
  open_cells(to, origin, shape);
  to.rewrite_block(cells.body);
  for (int level = 0; level < 4; ++level) to.close();
}

const Inst& find_cells(const Function& program) {
  const Inst* first = nullptr;
  walk(program, [&](Value, const Inst& inst) {
    if (inst.op == Op::Cells && first == nullptr) first = &inst;
  });
  return *first;
}

}  // namespace cellwise::passes
