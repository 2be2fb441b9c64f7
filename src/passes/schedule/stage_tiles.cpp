#include "passes/schedule/stage_tiles.hpp"

#include <algorithm>
#include <numeric>

#include "ir/rewriter.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/schedule/recompute.hpp"
#include "passes/schedule/tile_grid.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// A row of a tile is one iteration. The padding puts successive rows in different banks.
int row_pitch(int cells) { return cells + kQuad; }

class TileStager final : public Rewriter {
 public:
  TileStager(const Function& source, const Schedule& schedule, const Target& target)
      : Rewriter(source),
        depth_(schedule.stage),
        unroll_(std::gcd(schedule.unroll, schedule.stage)) {
    int room = target.max_shared_bytes;
    const Block& body = find_cells(source).body;
    for (const Value loop : loops_to_stage(source, body)) {
      for (const SharedLoad& shared : find_shared_loads(source, body, loop)) {
        const int cells = source.group.cells[shared.axis];
        const int bytes = staged_bytes(cells, depth_);
        if (bytes > room || cells % kQuad != 0) continue;
        room -= bytes;
        const Storage storage = storage_of(source[shared.load].type);
        const int tile =
            buffer({.role = Buffer::Role::Shared, .storage = storage, .length = bytes / 4});
        staged_[loop].push_back({shared, tile, cells});
      }
    }
  }

 private:
  struct Staged : SharedLoad {
    int buffer;
    int cells;
  };

  /// A value on its way to shared memory.
  struct Fetched {
    int buffer;
    Value address;
    Value value;
    Value wanted;
  };

  Value rewrite(Value old) override {
    if (!staged_.contains(old)) return copy(old);
    const Inst& loop = source()[old];
    const Expr count = max(operand(loop, 0), 0);
    const Expr tiles = count / depth_;
    if_then(tiles > 0, [&] {
      publish(fetch(old, tiles.like(0)));
      repeat(tiles, [&](Value iteration) {
        const Expr tile = expr(iteration);
        // Fetching the last tile twice is cheaper than a branch.
        const auto next = fetch(old, min(tile + 1, tiles - 1));
        consume(old, tile);
        barrier();
        publish(next);
      });
    });
    repeat(count % depth_, [&](Value iteration) {
      map(old, tiles * depth_ + iteration);
      rewrite_block(loop.body);
    });
    return {};
  }

  static Expr address(const Staged& staged, Expr row, Expr cell) {
    return row * row_pitch(staged.cells) + cell;
  }

  /// This thread's share of a tile, in quads of four cells. Successive threads go the way that the
  /// array lies in memory.
  std::vector<Fetched> fetch(Value loop, Expr tile) {
    std::vector<Fetched> fetched;
    const Expr thread = expr(thread_id());
    for (const Staged& staged : staged_[loop]) {
      const int quads = staged.cells / kQuad;
      for (int first = 0; first < quads * depth_; first += source().group.threads[0]) {
        const Expr wanted = thread + first < quads * depth_;
        const Expr item = min(thread + first, quads * depth_ - 1);
        const Expr row = staged.follows_iterations ? item % depth_ : item / quads;
        const Expr quad = staged.follows_iterations ? item / depth_ : item % quads;
        for (int i = 0; i < kQuad; ++i) {
          const Expr cell = quad * kQuad + i;
          const Value value = recompute_load(*this, staged.load, loop, tile * depth_ + row,
                                             staged.axis, group_origin(*this, staged.axis) + cell);
          fetched.push_back({staged.buffer, address(staged, row, cell), value, wanted});
        }
      }
    }
    return fetched;
  }

  void publish(const std::vector<Fetched>& fetched) {
    for (const auto& [buffer, address, value, wanted] : fetched)
      store(buffer, address, value, wanted);
    barrier();
  }

  void consume(Value loop, Expr tile) {
    const std::vector<Staged>& loads = staged_[loop];
    // Only the first loop is written out at length, to save compile time.
    const int unroll = loop == staged_.begin()->first ? unroll_ : std::min(unroll_, 2);
    repeat(integer(depth_ / unroll), [&](Value turn) {
      for (int i = 0; i < unroll; ++i) {
        const Expr row = expr(turn) * unroll + i;
        map(loop, tile * depth_ + row);
        for (const Value old : source()[loop].body) {
          const auto staged = std::ranges::find(loads, old, &Staged::load);
          map(old, staged == loads.end() ? copy(old) : read_back(*staged, row));
        }
      }
    });
  }

  Value read_back(const Staged& staged, Expr row) {
    const Expr within_group = expr(cell(staged.axis)) - group_origin(*this, staged.axis);
    return load(staged.buffer, address(staged, row, within_group));
  }

  int depth_;
  int unroll_;
  std::map<Value, std::vector<Staged>> staged_;
};

}  // namespace

Function stage_tiles(const Function& program, const Schedule& schedule, const Target& target) {
  return TileStager(program, schedule, target).run();
}

int staged_bytes(int cells, int iterations) { return iterations * row_pitch(cells) * 4; }

}  // namespace cellwise::passes
