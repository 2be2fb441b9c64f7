#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Writes out every iteration of short loops with a constant count, such as those of a stencil,
/// which makes their offsets constants.
ir::Function unroll_short_loops(const ir::Function& function);

/// Puts `factor` iterations of each small innermost For into one.
ir::Function unroll_inner_loops(const ir::Function& function, int factor);

}  // namespace cellwise::passes
