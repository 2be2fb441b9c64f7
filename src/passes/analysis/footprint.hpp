#pragma once

// The footprint of some cells: which elements of each array they may read. It follows from range
// analysis, so it never leaves an element out, and is exact for a stencil.

#include <array>
#include <optional>
#include <vector>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Cells of a grid or elements of an array, by their range along each axis. Axis 0 is the
/// innermost, and those that the array lacks hold only 0.
struct Box {
  std::array<ir::Interval, kMaxAxes> axes{{{0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}}};

  std::int64_t extent(int axis) const { return axes[axis].high - axes[axis].low + 1; }
  std::int64_t count() const {
    std::int64_t product = 1;
    for (int axis = 0; axis < kMaxAxes; ++axis) product *= extent(axis);
    return product;
  }

  friend bool operator==(const Box&, const Box&) = default;
};

/// The elements along one axis that these indices stand for. It may be empty.
ir::Interval under_rule(ir::Interval indices, std::int64_t extent, Boundary boundary);

/// Grows `box`, which may be empty, until it holds `more`.
void include(std::optional<Box>& box, const Box& more);

class Footprints {
 public:
  /// For the launch with these uniforms, of a cell function without Numbers.
  Footprints(const ir::Function& cell, const ir::Uniforms& uniforms);

  /// For each parameter, what these cells of the grid may read, once its boundary rule has been
  /// applied. It is empty for a scalar, and for an array of which they read nothing.
  std::vector<std::optional<Box>> of(const Box& cells) const;

  /// The indices themselves, before any rule, of writes too. A flat index counts as its row.
  std::vector<std::optional<Box>> indices(const Box& cells) const;

  /// Normalised, so that a stencil's offsets are constants.
  const ir::Function& cell() const { return cell_; }

 private:
  using Describe = std::optional<Box> (*)(const ir::Inst& access, const ir::Parameter& array,
                                          const std::int32_t* extents,
                                          const ir::ValueMap<ir::Interval>& ranges);
  std::vector<std::optional<Box>> join(const Box& cells, Describe describe) const;

  Assumptions assumed_;
  ir::Function cell_;
};

}  // namespace cellwise::passes
