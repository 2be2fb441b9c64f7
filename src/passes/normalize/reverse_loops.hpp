#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Runs a reduction backwards where that makes its reads the same for more cells. In
/// `for (k = y; k < n; k++) sum += b[k][x]`, each row begins at another element, but all end at the
/// same one.
ir::Function reverse_loops(const ir::Function& cell);

}  // namespace cellwise::passes
