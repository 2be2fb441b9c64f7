#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Gives each Cells instruction a second version with no clamps, wraps, edge tests or bounds
/// checks, and one test that picks it wherever they would have no effect. Threads that run in
/// step, or that meet at a barrier, pick the same version.
ir::Function split_border(const ir::Function& program, const Assumptions& assumed,
                          const ir::Target& target);

}  // namespace cellwise::passes
