#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Keeps what the results, stores and faults need, and renumbers the remaining variables. A loop
/// with no used result is removed, even if it would never end.
ir::Function remove_dead_code(const ir::Function& function);

}  // namespace cellwise::passes
