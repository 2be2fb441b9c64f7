#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// For a target that traps: spells out the edge cases of integer divisions, shifts, conversions to
/// integers and float extremes. It comes after block_cells, since even a division that is InDomain
/// may meet a zero in a lane that is masked off.
ir::Function guard_arithmetic(const ir::Function& program);

}  // namespace cellwise::passes
