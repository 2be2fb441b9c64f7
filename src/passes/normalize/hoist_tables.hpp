#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Reads a local array whose contents are the same for every cell, such as a `const` table, from
/// memory that is filled once. Loops that compute such contents are run here. The tables become
/// further parameters, one of Ints and one of Floats, whose extents are added to `assumed`.
ir::Function hoist_tables(const ir::Function& cell, Assumptions& assumed, const ir::Target& target);

}  // namespace cellwise::passes
