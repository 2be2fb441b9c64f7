#pragma once

#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// tile_grid for fragment shaders. A draw is one work group with a thread for each texel of
/// `outputs`, and a thread's block is the cells that its texel touches. Stores count their
/// addresses from the first of those cells, until gather_texels.
///
/// A cell outside the region computes the nearest one inside, and stores its old value. The old
/// contents of output i are the input that comes i places after the last parameter.
ir::Function tile_texels(const ir::Function& function, const std::vector<int>& outputs,
                         const Schedule& schedule, const Assumptions& assumed,
                         const ir::Target& target);

}  // namespace cellwise::passes
