#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Turns a Loop that steps a counter towards a fixed bound into a For, and makes every counter of a
/// For a linear function of its iteration. The count of `for (i = x - r; i <= x + r; i++)` is then
/// seen to be the same for all cells. An inner loop whose bounds are outer counters takes another
/// call.
ir::Function count_loops(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
