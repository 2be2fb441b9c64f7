#pragma once

#include <vector>

#include "passes/analysis/variance.hpp"

namespace cellwise::passes {

/// Values that compute the same, but for a cell that lies a few steps away. In a stencil, `a[x +
/// 1]` is the neighbour's `a[x]`, so a block of cells loads it once, and the same goes for whatever
/// is computed from such loads.
struct ShiftClass {
  /// One of the values.
  ir::Value member;
  /// How many there are, and how many different steps they take along each axis.
  int count = 1;
  ir::Extent3 spread{1, 1, 1};
};

/// Each instruction of a cell function is in one of them.
std::vector<ShiftClass> find_shift_classes(const ir::Function& function,
                                           const ir::ValueMap<Variance>& variances);

}  // namespace cellwise::passes
