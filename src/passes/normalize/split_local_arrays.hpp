#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Gives each element of a local array a variable of its own, where the indices are constants or
/// selecting among the elements that they may mean costs less than memory does.
ir::Function split_local_arrays(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
