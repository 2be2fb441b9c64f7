#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Moves a compute shader's long local arrays to a scratch buffer, in which each thread of a
/// dispatch has its own range. Their indices must have been guarded.
ir::Function spill_local_arrays(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
