#pragma once

#include <vector>

#include "ir/function.hpp"
#include "passes/analysis/reductions.hpp"

namespace cellwise::passes {

/// A reduction, rewritten as a loop over whole chunks of its iterations and the few that are left.
struct StripMined {
  ir::Function cell;
  /// The number of whole chunks, and what all of those come to for each accumulator.
  ir::Value chunks;
  std::vector<ir::Value> totals;
  /// The loop over them, and what one of them comes to.
  ir::Value chunk;
  std::vector<ir::Value> partials;
};

enum class Remainder : std::uint8_t {
  Loop,
  /// Predicated copies of the body that count back from the last iteration. If the count grows by
  /// one from cell to cell, neighbours then read neighbouring elements.
  Window,
};

/// For a loop at the top level.
StripMined strip_mine(const ir::Function& cell, ir::Value loop, const Accumulators& accumulators,
                      int chunk_length, Remainder remainder);

}  // namespace cellwise::passes
