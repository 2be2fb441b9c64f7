#pragma once

// Range analysis for Ints. Ranges come from the assumptions and from loop counts, never from branch
// conditions, so they stay valid when a value is moved.

#include <functional>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

using RangeOf = std::function<ir::Interval(ir::Value)>;

/// The range of an instruction's result before it wraps, from its operands' ranges. `cells` is the
/// Cells instruction around it, if any.
ir::Interval exact_range(const ir::Function& function, const ir::Inst& inst, const ir::Inst* cells,
                         const Assumptions& assumed, const RangeOf& range_of);

/// The constant table in which each lane of a Load reads the entry at its address, or null.
const std::vector<std::int32_t>* table_of(const ir::Function& function, const ir::Inst& load);

/// The range once the result has wrapped.
inline ir::Interval wrapped(ir::Interval exact) {
  return exact.fits_int() ? exact : ir::Interval{};
}

/// The exact range of every value: one that does not fit an Int may wrap.
ir::ValueMap<ir::Interval> analyze_ranges(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
