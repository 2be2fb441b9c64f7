#pragma once

// What MultiplyTiles does, and where its numbers lie. The layouts are those of NVIDIA's tensor
// cores.
//
// Each *team* of 128 threads multiplies a left factor of 64 cells by 64 iterations with a right one
// of 64 iterations by 64, 128 or 256 cells. The product goes to a *fragment*: registers, which are
// addressed by constants. It runs on by itself, and nothing may touch its tiles or its fragments
// until AwaitProducts.
//
// A *tile* is 64 lines of 64 floats of 16 bits, in shared memory. A line is one cell's iterations
// or, transposed, one iteration's cells. A factor of more cells takes successive tiles. All the
// buffers of tiles are views of one memory, and a store to it may land as late as AwaitStores.
//
// The left factor may also be a fragment, whose floats are then rounded to the tiles' type.

#include "ir/expr.hpp"

namespace cellwise::ir::matrix {

inline constexpr int kTeamThreads = 128;
inline constexpr int kTileSide = 64;
inline constexpr int kMostColumns = 256;
/// The numbers at one address of a tile, and the addresses in a line and in a tile.
inline constexpr int kChunk = 8;
inline constexpr int kLineChunks = kTileSide / kChunk;
inline constexpr int kTileChunks = kTileSide * kLineChunks;
inline constexpr int kTileBytes = 2 * kTileSide * kTileSide;

/// A thread holds two rows that lie 8 apart, and of each a pair in every 8 columns.
inline constexpr BlockShape::Axis kOwnRows{.count = 2, .run = 1, .step = 8};
inline constexpr int kThreadsInARow = 4;
constexpr BlockShape::Axis own_columns(int columns) {
  return {.count = columns / kThreadsInARow, .run = 2, .step = 2 * kThreadsInARow};
}

/// The first row and the first column that a thread holds. Successive teams take successive rows.
inline Expr first_row(Expr thread) {
  const Expr of_subgroup = thread / 32 * 16;
  return of_subgroup + thread % 32 / kThreadsInARow;
}
inline Expr first_column(Expr thread) { return thread % kThreadsInARow * 2; }

/// The address in a fragment, from the indices among the thread's own rows and columns.
inline Expr fragment_address(Expr row, Expr column) {
  const Expr pair = column / 2 * 4;
  const Expr within = pair + row * 2;
  return within + column % 2;
}

/// Where a chunk lies within its line. They are permuted, so that the same chunk of 8 successive
/// lines lies in different banks.
inline Expr swizzled(Expr chunk, Expr line) { return chunk ^ line % kLineChunks; }

}  // namespace cellwise::ir::matrix
