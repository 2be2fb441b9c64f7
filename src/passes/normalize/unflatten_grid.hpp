#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// A kernel over one axis that divides its coordinate by a row length is a kernel over two. This
/// finds that length, or gives 0.
int find_row_length(const ir::Function& function, const Assumptions& assumed);

/// Makes the function and its assumptions speak of rows of that length.
ir::Function unflatten_grid(const ir::Function& function, int row_length, Assumptions& assumed);

}  // namespace cellwise::passes
