#pragma once

// A fragment writes one texel of each output, so only outputs whose texels hold the same cells can
// be drawn together. A program for fragment shaders is a sequence of Scopes, one for each draw.

#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// The outputs of each draw.
std::vector<std::vector<int>> group_outputs(const ir::Function& function, const ir::Target& target);

/// The last draw's fault sites must include those of all the others.
ir::Function join_draws(const std::vector<ir::Function>& draws);

}  // namespace cellwise::passes
