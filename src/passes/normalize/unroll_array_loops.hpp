#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Writes out the loops that step through a small local array, such as those of a sort, so that its
/// indices become constants. A loop may be nested, may break, and may step in any way that is known
/// to end soon. What follows a break that depends on data assigns only where it was not taken.
ir::Function unroll_array_loops(const ir::Function& cell, const Assumptions& assumed);

}  // namespace cellwise::passes
