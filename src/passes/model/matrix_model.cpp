// The cost model of a GPU with matrix units. A step of a loop takes as long as the slowest of
// multiplying its tiles, fetching them, and what the threads compute between its products.

#include <algorithm>
#include <cmath>

#include "passes/matrix/tile_plan.hpp"
#include "passes/model/cost_model.hpp"
#include "passes/model/gpu.hpp"

namespace cellwise::passes {
namespace {
namespace matrices {

using namespace gpu;
using namespace ir::matrix;

/// In cycles of one multiprocessor: multiplying two tiles, copying one, and computing one.
constexpr double kTileProduct = 128;
constexpr double kTileCopy = 170;
constexpr double kTileInstruction = kTileSide * kTileSide / (32 * kIssueRate);
/// The instructions for each number of a factor that passes through registers.
constexpr double kStagingCost = 8;
/// A step waits at a barrier and for its inner product, unless another group fills in.
constexpr double kStepLatency = 100;
constexpr double kNestedLatency = 500;
/// Until a group's first tiles have arrived.
constexpr double kStartLatency = 3'000;
constexpr int kMostRows = 2 * kTileSide;
/// What a thread's fragments may take, and what else it needs.
constexpr int kFragmentRegisters = 160;
constexpr int kOtherRegisters = 32;

class Model final : public CostModel {
 public:
  Model(const Profile& profile, const Assumptions& assumed, const ir::Target& target)
      : CostModel(profile, assumed, target),
        threads_(thread_model(profile, assumed, target)),
        work_(profile.matrices.value()) {}

  std::vector<Schedule> candidates() const override {
    std::vector<Schedule> found = threads_->candidates();
    for (int rows = kTileSide; rows <= kMostRows; rows *= 2) {
      for (int columns = kTileSide; columns <= kMostColumns; columns *= 2)
        found.push_back(schedule_for(rows, columns));
    }
    return found;
  }

  Schedule legalize(Schedule wish) const override {
    if (wish.matrix_axis == 0) return threads_->legalize(wish);
    int rows = power_of_two(rows_of(wish), kTileSide, kMostRows);
    int columns = power_of_two(columns_of(wish), kTileSide, kMostColumns);
    if (work_.products.row_multiple % rows != 0) rows = kTileSide;
    while (!fits(rows, columns) && columns > kTileSide) columns /= 2;
    if (!fits(rows, columns)) rows = kTileSide;
    if (!fits(rows, columns)) return threads_->legalize({.may_split = wish.may_split});
    Schedule legal = schedule_for(rows, columns);
    legal.may_split = wish.may_split;
    return legal;
  }

  double seconds(const Schedule& schedule) const override {
    if (schedule.matrix_axis == 0) return threads_->seconds(schedule);
    const int rows = rows_of(schedule);
    const int columns = columns_of(schedule);
    Tile cells{1.0 * columns, 1, 1};
    cells[schedule.matrix_axis] = rows;
    const double in_turn = std::ceil(tiles_in_grid(profile_, cells) / kMultiprocessors);

    double busy = work_.other_cost * tiles_for(rows) * tiles_for(columns) * kTileInstruction;
    double idle = kStartLatency;
    double resident = kRegisters / (2 * rows * (registers(columns) + kOtherRegisters));
    for (std::size_t i = 0; i < work_.products.loops.size(); ++i) {
      const ProductLoop& loop = work_.products.loops[i];
      const double steps = std::ceil(work_.iterations[i] / kTileSide);
      busy += steps * step_cycles(loop, work_.costs[i], rows, columns);
      idle += steps * (loop.inner ? kNestedLatency : kStepLatency);
      const int bytes = TilePlan(loop, rows, columns, target_).total() * kTileBytes;
      resident = std::min(resident, 1.0 * target_.max_tile_bytes / bytes);
    }
    resident = std::clamp(std::floor(resident), 1.0, in_turn);
    return (in_turn * (busy + idle / resident) + kLaunchOverhead) / kCyclesPerSecond;
  }

 private:
  static int columns_of(const Schedule& schedule) { return schedule.block[0] * kThreadsInARow; }
  static int rows_of(const Schedule& schedule) { return schedule.group[1] * kOwnRows.count; }

  Schedule schedule_for(int rows, int columns) const {
    return {.block = {columns / kThreadsInARow, kOwnRows.count, 1},
            .group = {kThreadsInARow, rows / kOwnRows.count},
            .stage = kTileSide,
            .matrix_axis = work_.products.row_axis};
  }

  /// Every sum lasts until the cell is stored.
  int registers(int columns) const {
    int sums = 0;
    int nested = 0;
    for (const ProductLoop& loop : work_.products.loops) {
      const auto count = static_cast<int>(loop.products.size());
      sums += count * columns / 2;
      if (loop.inner) nested = std::max(nested, (1 + count) * kTileSide / 2);
    }
    return sums + nested;
  }

  bool fits(int rows, int columns) const {
    return registers(columns) <= kFragmentRegisters &&
           std::ranges::all_of(work_.products.loops, [&](const ProductLoop& loop) {
             return TilePlan(loop, rows, columns, target_).fits();
           });
  }

  static double step_cycles(const ProductLoop& loop, double cost, int rows, int columns) {
    double multiplying = 0;
    double copying = 0;
    double computing = loop.inner ? cost * tiles_for(rows) * kTileInstruction / 2 : 0;
    const auto stage = [&](const Product& product, const Factor& factor, int tiles) {
      copying += tiles * kTileCopy;
      if (product.pieces(factor) > 1) computing += tiles * kStagingCost * kTileInstruction;
    };
    const auto multiply = [&](const Product& product, int tiles) {
      multiplying += product.multiplications() * tiles_for(rows) * tiles * kTileProduct;
      stage(product, product.right, tiles);
    };
    for (const Product& product : loop.products) {
      multiply(product, tiles_for(columns));
      if (!loop.inner) stage(product, product.left, tiles_for(rows));
    }
    if (loop.inner) multiply(*loop.inner, tiles_for(loop.inner->count));
    return overlapped({multiplying, copying, computing});
  }

  std::unique_ptr<CostModel> threads_;
  const Profile::Matrices& work_;
};

}  // namespace matrices
}  // namespace

std::unique_ptr<CostModel> matrix_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target) {
  return std::make_unique<matrices::Model>(profile, assumed, target);
}

}  // namespace cellwise::passes
