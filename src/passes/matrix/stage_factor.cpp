#include "passes/matrix/stage_factor.hpp"

#include "ir/matrix_unit.hpp"
#include "passes/matrix/tile_plan.hpp"
#include "passes/schedule/recompute.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace ir::matrix;

/// A chunk's elements have consecutive indices and one mask wherever they can. They then become one
/// load, and that a copy which needs no registers.
class FactorStager {
 public:
  FactorStager(Rewriter& to, const FactorStaging& staging, const Assumptions& assumed)
      : to_(to), staging_(staging), assumed_(assumed) {}

  void run() {
    const int lines_at_once = to_.function().group.threads[0] / kLineChunks;
    const Expr thread = to_.expr(to_.thread_id());
    const Expr chunk = thread % kLineChunks;
    const Expr first_line = thread / kLineChunks;
    const Expr place = first_line * kLineChunks + staging_.address;
    const Expr address = place + swizzled(chunk, first_line);
    for (int tile = 0; tile < tiles_for(staging_.cell_count); ++tile) {
      for (int line = 0; line < kTileSide; line += lines_at_once) {
        stage_chunk(address + (tile * kTileChunks + line * kLineChunks), tile, first_line + line,
                    chunk);
      }
    }
  }

 private:
  struct Position {
    Expr index;
    Expr is_wanted;
  };

  void stage_chunk(Expr address, int tile, Expr line, Expr chunk) {
    const bool is_transposed = staging_.factor.follows_cells;
    const int pieces = staging_.product.pieces(staging_.factor);
    const Position of_line = is_transposed ? position(staging_.iterations, line)
                                           : position(staging_.cells, line + tile * kTileSide);
    std::array<std::vector<Value>, 2> numbers;
    for (int i = 0; i < kChunk; ++i) {
      const Expr value =
          is_transposed ? element(in_chunk(staging_.cells, chunk + tile * kLineChunks, i), of_line)
                        : element(of_line, in_chunk(staging_.iterations, chunk, i));
      const std::array<Expr, 2> parts =
          pieces > 1 ? split_into_pieces(value) : std::array{value, value};
      for (int piece = 0; piece < pieces; ++piece) numbers[piece].push_back(parts[piece]);
    }
    for (int piece = 0; piece < pieces; ++piece) {
      const Expr at = address + piece * tiles_for(staging_.cell_count) * kTileChunks;
      to_.store(staging_.tiles, at, to_.pack(numbers[piece]));
    }
  }

  /// A cell beyond the grid clamps its own coordinates. A loop's body relies on its range.
  Position position(const Stretch& stretch, Expr offset) {
    const Expr index = offset + stretch.first;
    if (!stretch.loop) return {index, to_.expr(to_.boolean(true))};
    return {min(index, to_.expr(stretch.end) - 1), index < stretch.end};
  }

  Position in_chunk(const Stretch& stretch, Expr chunk, int i) {
    const std::optional<int> chunks = whole_chunks(stretch);
    if (!chunks) return position(stretch, chunk * kChunk + i);
    const Expr number = to_.expr(stretch.first) / kChunk + chunk;
    const Expr index = min(number, *chunks - 1) * kChunk + i;
    return {index, stretch.loop ? number < *chunks : to_.expr(to_.boolean(true))};
  }

  /// Where the loop or the grid ends, if it begins and ends with a whole chunk.
  std::optional<int> whole_chunks(const Stretch& stretch) const {
    Interval end = assumed_.ranges[slot::kEnd + stretch.axis];
    if (stretch.loop) {
      const Inst& count = to_.source()[to_.source()[stretch.loop].operands[0]];
      end = count.op == Op::Constant ? Interval::point(count.int32()) : Interval{};
    } else if (const Interval begin = assumed_.ranges[slot::kBegin + stretch.axis];
               !begin.is_point() || begin.low % kChunk != 0) {
      return std::nullopt;
    }
    if (!end.is_point() || end.low % kChunk != 0) return std::nullopt;
    return static_cast<int>(end.low / kChunk);
  }

  Expr element(const Position& cell, const Position& iteration) {
    const Stretch& cells = staging_.cells;
    const Expr value = Recomputer(to_, [&](Value old) -> Value {
      const Inst& inst = to_.source()[old];
      if (old == staging_.iterations.loop) return iteration.index;
      if (old == cells.loop) return cell.index;
      if (inst.op != Op::Cell) return {};
      return !cells.loop && inst.axis() == cells.axis ? cell.index : group_origin(to_, inst.axis());
    })(staging_.factor.value);

    Inst load = to_.function()[value];
    if (load.op != Op::Load) return select(iteration.is_wanted, value, 0);
    const Value mask = mask_of(load) ? iteration.is_wanted & mask_of(load) : iteration.is_wanted;
    return to_.expr(to_.load(load.buffer(), load.operands[0], mask));
  }

  Rewriter& to_;
  const FactorStaging& staging_;
  const Assumptions& assumed_;
};

}  // namespace

void stage_factor(Rewriter& to, const FactorStaging& staging, const Assumptions& assumed) {
  FactorStager(to, staging, assumed).run();
}

std::array<Expr, 2> split_into_pieces(Expr real) {
  const Expr leading = (real.apply(Op::Bitcast) & -(1 << 16)).apply(Op::Bitcast);
  return {leading, real - leading};
}

}  // namespace cellwise::passes
