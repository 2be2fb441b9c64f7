#pragma once

#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {

/// Replaces successive steps by one that runs them in tiles, where that pays; see tile_group.hpp.
void tile_steps(Recording& recording);

/// What the steps would take after that. They must all be plain calls on a CPU.
double cycles_with_tiles(const Recording& recording);

}  // namespace cellwise::runtime
