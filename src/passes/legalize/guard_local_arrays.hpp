#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Brings every index of a local array in range. A thread skips a write that is out of range. Lanes
/// cannot skip one by one, so they write to a spare element at the array's end.
ir::Function guard_local_arrays(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
