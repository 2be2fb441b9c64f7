#pragma once

// How a vector's value runs from lane to lane, where a division or a rounding has left it without a
// constant stride.

#include <cstdint>
#include <optional>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

struct LaneCourse {
  /// Up to a number that all lanes share, lane i holds `scale` times:
  enum class Shape : std::uint8_t {
    Unknown,
    Line,    ///< i
    Stairs,  ///< (phase + step * i) / period
    Saw,     ///< (phase + step * i) % period
  };

  Shape shape = Shape::Unknown;
  double scale = 0;
  /// If not, it is a guess, which a clamp, a float's rounding or another launch may upset.
  bool is_certain = false;
  /// Both are positive.
  int step = 1;
  int period = 1;
  /// From 0 to `period - 1`. Empty if it changes from one vector to the next.
  std::optional<int> phase;
  /// Of certain Stairs and Saws: the Line that was divided.
  ir::Value dividend;

  bool is_flat() const { return shape == Shape::Line && scale == 0; }
};

/// For a program whose blocks have become vectors.
ir::ValueMap<LaneCourse> analyze_lane_courses(const ir::Function& program,
                                              const Assumptions& assumed);

}  // namespace cellwise::passes
