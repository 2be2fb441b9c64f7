#pragma once

// A front end sees dense arrays, slices without their other axes, and a grid of any rank. This fits
// its function to what one call really passes.

#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// The array that is given for one parameter.
struct Passing {
  /// 0 where a number is given. An array that serves as a number has one axis.
  int rank = 0;
  Element element{};
  ir::Parameter::Addressing addressing = ir::Parameter::Addressing::Dense;
  /// For an own slice, a bit for each axis that it spans, of which the lowest is the outermost.
  unsigned slice_axes = 0;

  friend bool operator==(const Passing&, const Passing&) = default;
};

struct CallForm {
  /// One for each parameter.
  std::vector<Passing> arguments;
  /// At least 3, since a grid with fewer axes is one with extents of 1.
  int grid_rank = 3;
  // As in ir::Declarations.
  bool has_long_outputs = false;
  bool owns_accumulators = false;
  /// Leaves Coordinate and Extent in the function, and folds nothing.
  bool keeps_axes = false;

  friend bool operator==(const CallForm&, const CallForm&) = default;
};

/// Past three axes, the outer ones of the grid are folded into z, and the function gains a last
/// parameter with their extents, innermost first.
ir::Function adapt_to_call(const ir::Function& cell, const CallForm& form);

}  // namespace cellwise::passes
