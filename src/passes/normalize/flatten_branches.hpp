#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Computes both sides of a small branch and selects, so that the cells of a block stay together.
/// Every operation is total, so the side not taken does no harm.
ir::Function flatten_branches(const ir::Function& function);

}  // namespace cellwise::passes
