#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Replaces each Cells instruction by code that computes its cells together. Along the lane axis
/// they become the lanes of vectors, and along the others copies of each instruction, side by side.
/// A value is computed once for all the cells that agree on it.
///
/// Where lanes part ways, a mask says which are active, and code runs only while one is. Where
/// copies part ways, each gets its own branch or loop.
ir::Function block_cells(const ir::Function& program);

}  // namespace cellwise::passes
