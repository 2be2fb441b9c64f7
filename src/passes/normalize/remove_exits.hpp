#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Turns Scope and Exit into flags, branches and BreakIf, which lanes of a vector can follow.
ir::Function remove_exits(const ir::Function& function);

}  // namespace cellwise::passes
