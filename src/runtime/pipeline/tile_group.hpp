#pragma once

// On a CPU, successive kernels can run together, one tile of their results at a time. Each computes
// just the cells that the later ones need for that tile, into a window that stays in the core's
// cache. Neighbouring tiles compute their overlap twice, so they need nothing from each other.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/pipeline/resolved.hpp"

namespace cellwise::runtime {

/// Successive plain calls, and the arrays that pass between them.
class TileGroup {
 public:
  /// Windows begin their rows on multiples of this many cells, and have as many spare on each side.
  static constexpr int kRowStep = 16;
  /// Tiles begin their rows on multiples of this many cells, and so on a cache line. Shorter rows
  /// are neither cut nor padded.
  static constexpr int kTileStep = 64;
  /// Tiles and regions hold whole blocks of this many rows, where the grid allows.
  static constexpr int kBlockRows = 4;

  struct Array {
    Layout layout;
    int slot = -1;
    /// Which member makes it, or -1 for one of the group's operands.
    int producer = -1;
    int last_reader = -1;
    /// Whether it is a result of the group.
    bool escapes = false;
    /// Which of a core's buffers holds its window, or -1 if it has none.
    int buffer = -1;
  };

  struct Member {
    std::shared_ptr<const Resolved> kernel;
    /// Which array each parameter is, or -1 for a scalar.
    std::vector<int> inputs;
    std::vector<int> outputs;
    /// If not, it writes straight to the group's results.
    bool writes_windows = false;
    bool has_loops = false;
    bool has_own_seed = false;
  };

  /// For each member, the cells that it computes for one tile, if any.
  using Regions = std::vector<std::optional<passes::Box>>;

  /// Gives nothing if these steps cannot share tiles. `escapes` says whether any other needs a
  /// slot.
  static std::optional<TileGroup> of(std::span<const Step> steps,
                                     const std::function<bool(int slot)>& escapes);

  /// That of all its results.
  const Shape& grid() const { return members.back().kernel->grid; }
  Regions regions_for(const passes::Box& tile) const;
  /// For each member, the extents of windows that hold its region in each of these tiles.
  std::vector<ir::Extent3> window_extents(std::span<const Regions> tiles) const;
  /// The size of each of a core's buffers, in whole cache lines.
  std::vector<std::size_t> buffer_bytes(std::span<const ir::Extent3> windows) const;

  /// The first arrays are the operands.
  std::vector<Operand> operands;
  std::vector<Array> arrays;
  std::vector<Member> members;

 private:
  bool add(const Step& step);
  void assign_buffers();

  int buffers_ = 0;
};

/// The extent along x, y or z.
inline int extent_of(const Shape& grid, int axis) {
  return axis < grid.rank() ? static_cast<int>(grid[grid.rank() - 1 - axis]) : 1;
}

/// The spare cells before each row of a window.
inline int window_margin(const Shape& grid) {
  return extent_of(grid, 0) < TileGroup::kTileStep ? 0 : TileGroup::kRowStep;
}

/// A grid cut into tiles of one size, but for the last along each axis.
struct Tiling {
  Shape grid;
  ir::Extent3 size{};

  int count(int axis) const { return (extent_of(grid, axis) - 1) / size[axis] + 1; }
  int count() const { return count(0) * count(1) * count(2); }
  /// In row-major order.
  passes::Box tile(int index) const;
  int middle() const { return (count(2) / 2 * count(1) + count(1) / 2) * count(0) + count(0) / 2; }
};

}  // namespace cellwise::runtime
