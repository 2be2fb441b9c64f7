#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// For an H100, NVIDIA's assembler makes one instruction of `max(min(a, b), 0)`. If the result is
/// then compared for equality with `a` or `b`, it takes that instruction's flag for the answer, and
/// the flag is wrong. So the zero of each integer maximum comes from a uniform.
ir::Function hide_zero_bounds(const ir::Function& program);

}  // namespace cellwise::passes
