#pragma once

// Where a loop's factors lie in shared memory, which the cost model and use_matrix_units must agree
// on. Sizes and places are in tiles.

#include <algorithm>

#include "ir/matrix_unit.hpp"
#include "ir/target.hpp"
#include "passes/matrix/products.hpp"

namespace cellwise::passes {

constexpr int tiles_for(int count) { return (count - 1) / ir::matrix::kTileSide + 1; }

/// The factors of 64 iterations make a *step*. A ring holds the step that is being multiplied, the
/// one before it, which slower teams may still use, and those that are on their way.
struct TilePlan {
  static constexpr int kShortestRing = 3;
  static constexpr int kLongestRing = 4;

  TilePlan(const ProductLoop& loop, int rows, int columns, const ir::Target& target) {
    for (const Product& each : loop.products) {
      step += each.pieces(each.right) * tiles_for(columns);
      if (!loop.inner) step += each.pieces(each.left) * tiles_for(rows);
    }
    if (const auto& inner = loop.inner) {
      fixed = inner->pieces(inner->left) * tiles_for(inner->count) * tiles_for(rows);
      step += inner->pieces(inner->right) * tiles_for(inner->count);
    }
    ring = std::min((target.max_tile_bytes / ir::matrix::kTileBytes - fixed) / step, kLongestRing);
  }

  bool fits() const { return ring >= kShortestRing; }
  int total() const { return fixed + ring * step; }
  /// How many steps are fetched ahead.
  int lead() const { return ring - 2; }

  /// The left factor of an inner product comes first, and stays.
  int fixed = 0;
  int step = 0;
  int ring = 0;
};

}  // namespace cellwise::passes
