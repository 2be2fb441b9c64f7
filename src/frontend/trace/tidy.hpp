#pragma once

#include "ir/function.hpp"

namespace cellwise::trace {

/// Removes what tracing leaves behind: variables that are set only once, scopes that nothing
/// leaves, and whatever follows an Exit in its block.
/// A variable that is set before it is read must not be read outside the block of that Set.
ir::Function tidy(const ir::Function& recorded);

}  // namespace cellwise::trace
