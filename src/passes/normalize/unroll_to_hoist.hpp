#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Writes out an inner loop that loads the same few numbers of a cell in each iteration of the loop
/// around it, such as a point's coordinates in a search. The clean-up then loads them once.
ir::Function unroll_to_hoist(const ir::Function& cell, const Assumptions& assumed);

}  // namespace cellwise::passes
