#pragma once

// What the cost models have in common: how much a tile of cells computes, and how much it loads.

#include <array>
#include <initializer_list>
#include <optional>
#include <span>

#include "passes/model/profile.hpp"

namespace cellwise::passes {

/// How many cells a box has along each axis.
using Tile = std::array<double, 3>;

inline double cells_in(const Tile& tile) { return tile[0] * tile[1] * tile[2]; }

/// How many different values one class of `work` has in a tile, in one iteration.
double distinct_values(const Profile::Work& work, const Tile& tile);

/// The tiles that cover the grid.
double tiles_in_grid(const Profile& profile, const Tile& tile);

/// The bytes that a tile's loads bring from memory, where each contiguous run of them costs
/// `run_overhead` more. Loads that a schedule stages along `packed_axis` have no such overhead.
double footprint(const Profile& profile, const Tile& tile, double run_overhead,
                 std::optional<int> packed_axis = {});

/// The bytes that the whole grid loads from beyond a cache. `tiles` are ever larger, and each is
/// computed as a sequence of the one before. Those share their data if one of them fits the cache.
double cache_misses(const Profile& profile, std::span<const Tile> tiles, double capacity,
                    double run_overhead, std::optional<int> packed_axis = {});

/// The time for parts of a machine that work at once. They never overlap perfectly, so it is a
/// little more than the longest.
/// The greater the `power`, the more the longest hides the others.
double overlapped(std::initializer_list<double> times, double power = 3);

}  // namespace cellwise::passes
