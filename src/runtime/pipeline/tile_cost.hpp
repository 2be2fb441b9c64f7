#pragma once

// Estimates of time on a CPU, in cycles, with and without tiles.

#include <optional>

#include "runtime/pipeline/tile_group.hpp"

namespace cellwise::runtime {

/// Whether a step is a plain call on a CPU, spends much of its time on memory, and can be cut up.
bool may_join_tiles(const Step& step);

/// Of a plain call whose arrays are all windows.
double cycles_in_cache(const Step& step);

/// Of a plain call in a launch of its own.
double cycles_apart(const Step& step);

struct TileChoice {
  Tiling tiling;
  double cycles = 0;
};

/// The fastest tiles whose windows fit in a core's cache, if there are any.
std::optional<TileChoice> choose_tiles(const TileGroup& group);

}  // namespace cellwise::runtime
