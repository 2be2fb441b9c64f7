#pragma once

// The interior of a grid is the part away from its edges, where every clamp, wrap and bounds check
// has the same outcome. This analysis finds those outcomes, and the conditions under which a block
// of cells lies in the interior.

#include <map>
#include <optional>
#include <vector>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// How to bound an Int before a block runs, over all its cells and all threads of the work group.
enum class Bounding : std::uint8_t {
  Static,   ///< Use its compile-time range. An example is a loaded value.
  Fixed,    ///< Compute it, since it is the same for all. An example is an array's width.
  Derived,  ///< Combine its operands' bounds, since it is monotonic, as `x + 1` is.
};

/// The condition `max(below) <= min(above)` over a block, or `<` if `strict`. An empty value is
/// zero. For example, `min(x + 1, last)` is just `x + 1` where {x + 1, last} holds.
struct Ordering {
  ir::Value below;
  ir::Value above;
  bool strict = false;
  /// Compare with `2 * above` instead. Where `n <= i < 2 * n`, `i % n` is just `i - n`.
  bool doubled = false;
};

/// In the interior, an Int equals `value - minus`. An empty `minus` is zero.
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

/// The requirements are tested for a whole work group, or for each of its subgroups.
Interior analyze_interior(const ir::Function& program, const ir::Inst& cells,
                          const Assumptions& assumed, bool by_subgroup);

}  // namespace cellwise::passes
