#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Keeps every index of a local array in range, since a shader language gives any other no meaning.
ir::Function guard_local_arrays(const ir::Function& program);

}  // namespace cellwise::passes
