#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Keeps what the results, stores and faults need, and renumbers the variables that are left. A
/// loop that gives nothing goes, whether or not it would end.
ir::Function remove_dead_code(const ir::Function& function);

}  // namespace cellwise::passes
