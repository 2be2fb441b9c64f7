#pragma once

#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Programs to launch in turn, which together do what a lowered cell function does. There is more
/// than one only where a compute shader cannot bind the outputs and the fault record beside the
/// inputs. Each then writes as many of those as fit, and computes what it needs for them.
std::vector<ir::Function> split_launch(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
