#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// llvmpipe gives all the loops of a thread 65,535 iterations between them. After that it leaves
/// every loop at the end of its first iteration, and says nothing. So a program that might get that
/// far ends with a loop of two iterations, and faults if it counts only one.
///
/// It takes a scheduled program, and must come last: the simplifier would see through it.
ir::Function detect_cut_loops(ir::Function program);

}  // namespace cellwise::passes
