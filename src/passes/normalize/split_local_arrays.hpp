#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Gives each element of a local array a variable of its own, where the indices are constants or
/// the array is short enough to select from.
ir::Function split_local_arrays(const ir::Function& function);

}  // namespace cellwise::passes
