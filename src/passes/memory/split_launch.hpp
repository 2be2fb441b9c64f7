#pragma once

#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Splits a lowered cell function into programs to launch in turn. There is more than one only if a
/// compute shader cannot bind the inputs, the outputs and the fault record at once. Each program
/// then writes as many outputs as fit, and computes what those need.
std::vector<ir::Function> split_launch(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
