#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

inline constexpr int kMaxShortStride = 12;

/// For the CPU: turns strided vector loads and stores into contiguous ones and shuffles. A short
/// stride, as between the components of pixels, becomes one long access. A square of loads with a
/// long stride becomes loads along the other axis and a transposition.
ir::Function shuffle_accesses(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
