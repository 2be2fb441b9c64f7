#pragma once

// Away from the edges of the grid, clamps, wraps, edge tests and bounds checks all come out one
// way. This finds which way, and what must hold of a block of cells for that to be so.

#include <map>
#include <optional>
#include <vector>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// How the least and greatest of an Int, over a block and all threads of its group, can be known
/// before the block runs.
enum class Bounding : std::uint8_t {
  Static,   ///< Only by its range.
  Fixed,    ///< It is the same throughout, and can be computed ahead.
  Derived,  ///< From the bounds of its operands.
};

/// The greatest of `below` is less than, or at most, the least of `above`. An empty value is zero.
struct Ordering {
  ir::Value below;
  ir::Value above;
  bool strict = false;
  /// It is `above` twice over that must be greater.
  bool doubled = false;
};

/// An Int comes to `value`, less `minus` if there is one.
struct Replacement {
  ir::Value value;
  ir::Value minus;
};

struct Interior {
  /// The exact range of every value.
  ir::ValueMap<ir::Interval> ranges;
  ir::ValueMap<Bounding> bounding;
  std::map<ir::Value, bool> outcomes;
  std::map<ir::Value, Replacement> replacements;
  /// All the outcomes and replacements hold where all of these do.
  std::vector<Ordering> requirements;
};

/// The middle of a typical grid along an axis.
ir::Interval middle_coordinates(const Assumptions& assumed, int axis);

Interior analyze_interior(const ir::Function& program, const ir::Inst& cells,
                          const Assumptions& assumed);

}  // namespace cellwise::passes
