#pragma once

#include <vector>

#include "ir/interval.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// What a compiled variant may take for granted. The runtime checks it at every launch.
struct Assumptions {
  /// The range of each uniform. A point turns the uniform into a constant.
  std::vector<ir::Interval> ranges;
  /// The uniforms of a typical launch. They guide the schedule, and never affect correctness.
  ir::Uniforms typical;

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
