#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Where the cells of a row or column all load the same value in a loop, the group's threads fetch
/// those values together, a tile of iterations at a time, into shared memory. The next tile is on
/// its way to registers while this one is used.
ir::Function stage_tiles(const ir::Function& program, const Schedule& schedule,
                         const ir::Target& target);

/// The shared memory that staging one load takes, for a group this many cells wide.
int staged_bytes(int cells, int iterations);

}  // namespace cellwise::passes
