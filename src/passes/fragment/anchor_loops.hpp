#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// NVIDIA's compiler can crash on a fragment shader in which a loop reads a texture to no effect.
/// We remove such loops, but it finds more of them, by taking `x - x` and `x * 0` to be zero. So
/// whatever these loops assign goes into a store that never runs, and that it cannot remove.
ir::Function anchor_loops(const ir::Function& draw);

}  // namespace cellwise::passes
