#pragma once

#include <vector>

#include "ir/interval.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// What a variant is specialised for. The runtime checks it at every launch.
struct Assumptions {
  /// The range of each uniform. A point turns the uniform into a constant.
  std::vector<ir::Interval> ranges;
  /// The uniforms of a typical launch. They guide the schedule, and never affect correctness.
  ir::Uniforms typical;
  /// Takes the Ints in arrays not to be negative, as indices and counts are not. Nothing checks
  /// this, so it is only for estimates.
  bool data_is_natural = false;

  /// The coordinates that a cell may have along an axis.
  ir::Interval coordinates(int axis) const {
    return {ranges[ir::slot::kBegin + axis].low, ranges[ir::slot::kEnd + axis].high - 1};
  }

  int typical_extent(int axis) const {
    return typical[ir::slot::kEnd + axis] - typical[ir::slot::kBegin + axis];
  }

  /// Whether every launch covers a whole number of steps of `cells` along an axis.
  bool is_covered_by(int axis, int cells) const {
    return cells == 1 ||
           (ranges[ir::slot::kBegin + axis].is_point() &&
            ranges[ir::slot::kEnd + axis].is_point() && typical_extent(axis) % cells == 0);
  }

  /// Fixes every size and whole scalar at its value in `uniforms`.
  static Assumptions exactly(const ir::Declarations& function, const ir::Uniforms& uniforms) {
    Assumptions assumed{std::vector<ir::Interval>(uniforms.size()), uniforms};
    for (int slot = 0; slot < static_cast<int>(uniforms.size()); ++slot) {
      if (ir::slot::is_whole(function, slot)) {
        assumed.ranges[slot] = ir::Interval::point(uniforms[slot]);
      }
    }
    return assumed;
  }
};

}  // namespace cellwise::passes
