#include "passes/normalize/unflatten_grid.hpp"

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {

using namespace ir;

int find_row_length(const Function& function, const Assumptions& assumed) {
  // Shorter rows, such as the channels of a pixel, would not fill a vector.
  constexpr int kShortestRow = 16;
  const Interval size = assumed.ranges[slot::kSize];
  const bool is_whole_line =
      size.is_point() && assumed.ranges[slot::kBegin] == Interval::point(0) &&
      assumed.ranges[slot::kEnd] == size && assumed.ranges[slot::kSize + 1].high == 1 &&
      assumed.ranges[slot::kSize + 2].high == 1;
  if (!is_whole_line || function.group.row_length != 0) return 0;

  int shortest = 0;
  walk(function, [&](Value, const Inst& inst) {
    if ((inst.op != Op::UDiv && inst.op != Op::URem) || function[inst.operands[0]].op != Op::Cell) {
      return;
    }
    const int length = constant_of(function, inst.operands[1]).value_or(0);
    if (length >= kShortestRow && size.low % length == 0 && (shortest == 0 || length < shortest)) {
      shortest = length;
    }
  });
  return shortest;
}

Function unflatten_grid(const Function& function, int row_length, Assumptions& assumed) {
  const Uniforms before = assumed.typical;
  const int rows = assumed.typical[slot::kSize] / row_length;
  for (const int first : {slot::kSize, slot::kEnd}) {
    for (int axis = 0; const int extent : {row_length, rows}) {
      assumed.typical[first + axis] = extent;
      assumed.ranges[first + axis++] = Interval::point(extent);
    }
  }
  Function result =
      rewrite_each(function, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
        if (inst.op == Op::Uniform && inst.slot() < slot::kSeed) {
          return to.integer(before[inst.slot()]);
        }
        if (inst.op != Op::Cell) return std::nullopt;
        if (inst.axis() != 0) return to.integer(0);
        return to.expr(to.cell(1)) * row_length + to.cell(0);
      });
  result.group.row_length = row_length;
  return result;
}

}  // namespace cellwise::passes
