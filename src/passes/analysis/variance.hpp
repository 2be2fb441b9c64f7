#pragma once

// How each value changes from one cell to its neighbour along each axis: not at all, by a constant
// stride, or freely. Vector lanes, register tiles, shared loads and staged tiles all follow from
// it.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

struct Variance {
  /// In wrapping arithmetic. Empty where the value varies freely.
  std::array<std::optional<std::int32_t>, ir::kAxes> stride{0, 0, 0, 0};

  bool varies(int axis) const { return stride[axis] != 0; }
  bool is_free(int axis) const { return !stride[axis]; }
};

struct Variances {
  ir::ValueMap<Variance> values;
  /// For an If or a loop, the axes along which cells take different paths through it.
  ir::ValueMap<Variance> paths;
  std::vector<Variance> variables;
  /// Each Set that must leave the lanes that do not execute it as they were.
  ir::ValueMap<bool> masked;
};

struct VarianceOptions {
  /// The axis that will become vector lanes, or -1.
  int lane_axis = -1;
  /// Loops whose iterations are to count as the part axis, to see how reads move with them.
  ir::Block iterations_of;
};

/// Of the code in `block`; whatever it uses from outside is uniform.
Variances analyze_variance(const ir::Function& function, const ir::Block& block,
                           const VarianceOptions& options = {});

}  // namespace cellwise::passes
