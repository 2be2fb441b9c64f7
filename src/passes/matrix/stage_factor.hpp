#pragma once

#include <array>

#include "ir/rewriter.hpp"
#include "passes/assumptions.hpp"
#include "passes/matrix/products.hpp"

namespace cellwise::passes {

/// Some positions along an axis of the grid, or some iterations of a loop.
struct Stretch {
  /// The loop, or else the axis.
  ir::Value loop;
  int axis = 0;
  /// A multiple of 64 for a loop.
  ir::Value first;
  /// Of a loop: its count. A factor is zero from there on.
  ir::Value end;
};

/// Has the threads of a work group compute a factor together, for 64 iterations and a multiple of
/// 64 cells. It goes to the tiles from `address` on, and any second piece follows the first.
struct FactorStaging {
  const Product& product;
  const Factor& factor;
  Stretch cells;
  int cell_count = 0;
  Stretch iterations;
  int tiles = 0;
  ir::Value address;
};

void stage_factor(ir::Rewriter& to, const FactorStaging& staging, const Assumptions& assumed);

/// The leading 8 bits of a float, and the rest of it.
std::array<ir::Expr, 2> split_into_pieces(ir::Expr real);

}  // namespace cellwise::passes
