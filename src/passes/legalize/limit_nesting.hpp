#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// How many branches and loops lie around the innermost instruction.
int nesting_depth(const ir::Function& program);

/// Reduces the nesting to `limit`. The outer levels of a nest that is too deep become a sequence of
/// basic blocks, each guarded by a variable that says which runs next. Inner levels stay as they
/// are.
ir::Function limit_nesting(const ir::Function& program, int limit);

}  // namespace cellwise::passes
