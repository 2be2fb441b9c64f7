#pragma once

#include <functional>

#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

/// Whether a For has a start, a test and a step, and the first two depend on no argument. gpu.js
/// takes such a loop to end by itself, and exempts it from `loopMaxIterations`.
/// `is_constant` says whether a parameter that a Name refers to has been given a constant.
bool has_fixed_bounds(const Node& loop, const std::function<bool(const Node&)>& is_constant);

}  // namespace cellwise::js
