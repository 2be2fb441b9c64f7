#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// How many branches and loops lie around the innermost instruction.
int nesting_depth(const ir::Function& program);

/// Brings the nesting down to `limit`. The outer levels of what is too deep become a row of basic
/// blocks, each guarded by a variable that says which block is next. Inner levels stay as they are.
ir::Function limit_nesting(const ir::Function& program, int limit);

}  // namespace cellwise::passes
