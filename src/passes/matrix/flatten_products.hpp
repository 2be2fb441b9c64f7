#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Makes one loop of each perfect nest at the top level, if that shows products of matrices, as it
/// does for a convolution layer. The old iterations become quotients and remainders of the new one.
ir::Function flatten_products(const ir::Function& cell, const Assumptions& assumed);

}  // namespace cellwise::passes
