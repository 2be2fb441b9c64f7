#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// The option `loop_cap`: a loop that runs more than `cap` iterations is a fault, and ends together
/// with the loops around it.
ir::Function cap_loops(const ir::Function& cell, int cap);

}  // namespace cellwise::passes
