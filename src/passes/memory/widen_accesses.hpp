#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// For threads: merges aligned loads or stores of neighbours into one, and turns masks into
/// explicit code where the target has none. A shader declares each buffer with one type. So there
/// an input that is read both ways is bound twice, and a buffer that is written is widened
/// everywhere or nowhere.
ir::Function widen_accesses(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
