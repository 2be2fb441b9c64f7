#include "passes/analysis/footprint.hpp"

#include <algorithm>

#include "passes/analysis/ranges.hpp"
#include "passes/lower.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// `extents` are the array's, outermost first.
std::optional<Box> indices_in(const Inst& access, const Parameter& array,
                              const std::int32_t* extents, const ValueMap<Interval>& ranges) {
  Box whole;
  for (int axis = 0; axis < array.rank; ++axis) {
    whole.axes[axis] = {0, extents[array.rank - 1 - axis] - 1};
  }
  if (std::ssize(indices_of(access)) != array.rank) return whole;

  Box box;
  for (int axis = 0; axis < array.rank; ++axis)
    box.axes[axis] = wrapped(ranges[access.operands[array.rank - 1 - axis]]);
  const int rows = array.rank - 1;
  if (array.boundary != Boundary::Flat || rows == 0 || whole.count() == 0) return box;

  // A flat index that leaves its row goes on in another, and one that overflows goes anywhere.
  Interval position = box.axes[rows];
  for (int axis = rows - 1; axis >= 0 && position.fits_int(); --axis)
    position = position * Interval::point(whole.extent(axis)) + box.axes[axis];
  if (!position.fits_int()) return whole;
  const bool stays_in_rows =
      std::equal(whole.axes.begin(), whole.axes.begin() + rows, box.axes.begin(),
                 [](Interval all, Interval some) { return all.contains(some); });
  if (stays_in_rows) return box;
  const std::int64_t length = whole.count() / whole.extent(rows);
  const auto row_of = [&](std::int64_t at) { return at < 0 ? -1 : at / length; };
  whole.axes[rows] = {row_of(position.low), row_of(position.high)};
  return whole;
}

std::optional<Box> elements_of(const Inst& access, const Parameter& array,
                               const std::int32_t* extents, const ValueMap<Interval>& ranges) {
  Box box = *indices_in(access, array, extents, ranges);
  for (int axis = 0; axis < array.rank; ++axis) {
    box.axes[axis] = under_rule(box.axes[axis], extents[array.rank - 1 - axis], array.boundary);
    if (box.extent(axis) < 1) return std::nullopt;
  }
  return box;
}

}  // namespace

Interval under_rule(Interval indices, std::int64_t extent, Boundary boundary) {
  const Interval whole{0, extent - 1};
  switch (boundary) {
    case Boundary::Zero:
    case Boundary::Flat: break;
    case Boundary::Clamp:
      return {std::clamp(indices.low, whole.low, whole.high),
              std::clamp(indices.high, whole.low, whole.high)};
    case Boundary::Wrap: {
      const std::int64_t low = (indices.low % extent + extent) % extent;
      const Interval moved{low, low + indices.high - indices.low};
      return whole.contains(moved) ? moved : whole;
    }
  }
  return intersection(indices, whole);
}

void include(std::optional<Box>& box, const Box& more) {
  if (!box) box = more;
  std::ranges::transform(box->axes, more.axes, box->axes.begin(), hull);
}

Footprints::Footprints(const Function& cell, const Uniforms& uniforms)
    : assumed_(Assumptions::exactly(cell, uniforms)), cell_(normalize(cell, assumed_)) {}

std::vector<std::optional<Box>> Footprints::of(const Box& cells) const {
  return join(cells, elements_of);
}

std::vector<std::optional<Box>> Footprints::indices(const Box& cells) const {
  return join(cells, indices_in);
}

std::vector<std::optional<Box>> Footprints::join(const Box& cells, Describe describe) const {
  Assumptions within = assumed_;
  for (int axis = 0; axis < 3; ++axis) {
    within.ranges[slot::kBegin + axis] = Interval::point(cells.axes[axis].low);
    within.ranges[slot::kEnd + axis] = Interval::point(cells.axes[axis].high + 1);
  }
  const ValueMap<Interval> ranges = analyze_ranges(cell_, within);
  std::vector<std::optional<Box>> footprints(cell_.parameters.size());
  walk(cell_, [&](Value, const Inst& inst) {
    if (!is_array_access(inst.op)) return;
    const int array = inst.parameter();
    const std::int32_t* extents = &assumed_.typical[slot::of_parameter(cell_, array)];
    if (const auto elements = describe(inst, cell_.parameters[array], extents, ranges)) {
      include(footprints[array], *elements);
    }
  });
  return footprints;
}

}  // namespace cellwise::passes
