// The cost model of a CPU. A block takes as long as the busiest of the core's units, or as its
// chains of dependent instructions. A launch takes as long as its blocks, or as the traffic past
// one of the caches.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "passes/memory/shuffle_accesses.hpp"
#include "passes/model/cost_model.hpp"

namespace cellwise::passes {
namespace {
namespace vectors {

using Work = Profile::Work;

// A recent desktop or server core. Times are in cycles, and rates are for each cycle.
constexpr double kCyclesPerSecond = 3e9;
constexpr double kVectorOperations = 2;
constexpr double kLoads = 2;
constexpr double kInstructions = 4;
constexpr double kFloatLatency = 4;
/// The instructions that are in flight at once.
constexpr double kWindow = 200;
constexpr double kGatherPerLane = 2;
constexpr double kBlockOverhead = 10;
constexpr double kIterationOverhead = 2;
constexpr double kNearestCacheBytes = 32 << 10;
constexpr double kCoreCacheRate = 32;
constexpr double kSharedCacheRate = 10;
/// Of one core, and of them all.
constexpr double kMemoryRate = 6;
constexpr double kWholeMemoryRate = 48;
/// Beginning a run of loads in a new place costs as much as this many bytes of it.
constexpr double kRunOverhead = 96;
/// Starting a launch, and waking the other cores for it.
constexpr double kLaunchOverhead = 1'000;
constexpr double kWakingOverhead = 15'000;

/// A work group should take about this long, to outweigh handing it to another core.
constexpr double kGroupCycles = 16'000;
/// Limits that keep compiling quick: a block's instructions, and what each one is charged.
constexpr double kMaxBlockSize = 1'600;
constexpr double kChargePerInstruction = 4;
/// A block of the greatest size runs this much slower than its instructions suggest, since it
/// spills registers and outgrows the cache of decoded instructions.
constexpr double kLongBlockSlowdown = 0.7;
/// The prefetchers and the cache's ways follow this many rows at once. Each further one adds a
/// share to the time.
constexpr double kFreeStreams = 8;
constexpr double kStreamSlowdown = 0.02;
constexpr int kMaxLanes = 256;
/// What one block's local arrays may take of a thread's stack.
constexpr int kMaxLocalNumbersInBlock = 1 << 16;
/// A very long kernel is compiled with little effort, and most of its values then lie on the stack.
constexpr int kMaxSpilledNumbers = 1 << 19;

int blocks_in(int extent, int block) { return (extent - 1) / block + 1; }

/// What one iteration of a loop does for a block.
struct Iteration {
  double operations = 0;
  double scalars = 0;
  double loads = 0;
  double registers = 0;
  /// The vectors that are loaded and then used by several cells.
  double operands = 0;

  /// The time of the load units that gathers take beyond one load each.
  double gathering = 0;

  double size() const { return operations + scalars + loads; }
};

class Model final : public CostModel {
 public:
  using CostModel::CostModel;

  std::vector<Schedule> candidates() const override {
    const int lanes = target_.vector_lanes;
    const auto size = static_cast<double>(profile_.size);
    if (size * lanes > kMaxSpilledNumbers) {
      return {grouped({.block = {power_of_two(kMaxSpilledNumbers / size, 1, lanes), 1, 1}})};
    }
    // More would run out of mask registers, and LLVM is slow to divide so wide a value.
    constexpr int kMaxVectorsInRow = 4;
    const int widest = kMaxVectorsInRow * lanes;
    std::vector<Schedule> found;
    const auto add = [&](const Schedule& schedule) { found.push_back(grouped(schedule)); };
    for (const int depth : sizes_along(2, {2, 4, 6, 8})) {
      for (const int rows : sizes_along(1, {2, 3, 4, 6, 8, 12, lanes})) {
        for (int width = lanes; width <= widest && (width - lanes) / 2 < profile_.extent[0];
             width *= 2) {
          // Outside a loop, what further rows and layers share would not stay in registers.
          const bool is_wide = width * rows > lanes && width * rows * depth > widest;
          if (profile_.loops.size() == 1 && is_wide && !transposes()) break;
          add({.block = {width, rows, depth}});
          if (depth == 1 && rows < profile_.extent[1] && profile_.shared_loads(0) > 0)
            add({.block = {width, rows, 1}, .stage = 1});
        }
      }
    }
    if (profile_.loops.size() > 1) add({.block = {lanes, 1, 1}, .unroll = lanes});
    // Doubles have half the lanes, so a walk down their columns takes more vectors at a time.
    if (profile_.yields_doubles && profile_.has_reduction() && !profile_.loops_diverge() &&
        !profile_.shares_along(1) && profile_.extent[0] >= 2 * widest) {
      add({.block = {2 * widest, 1, 1}});
    }
    if (profile_.loops_diverge()) add({.block = {1, 1, 1}});
    if (profile_.extent[1] > 1) {
      for (const int columns : {1, std::min(profile_.extent[0], kMaxCopies)}) {
        add({.block = {columns, lanes, 1}, .lane_axis = 1});
      }
    }
    for (int parts = lanes; parts <= 4 * lanes && profile_.has_reduction(); parts *= 2) {
      for (const int rows : sizes_along(1, {2, 4})) {
        for (const int columns : sizes_along(0, {2, 4})) {
          add({.block = {columns, rows, 1}, .lane_axis = ir::kPartAxis, .parts = parts});
        }
      }
    }
    return found;
  }

  Schedule legalize(Schedule schedule) const override {
    constexpr int kMaxUnroll = 16;
    constexpr int kMaxGroupSide = 1 << 16;
    schedule.matrix_axis = 0;
    schedule.run = 1;
    schedule.unroll = std::clamp(schedule.unroll, 1, kMaxUnroll);
    int room = std::max(kMaxLocalNumbersInBlock / std::max(profile_.local_numbers, 1), 1);
    schedule.parts =
        profile_.has_reduction() ? power_of_two(schedule.parts, 1, std::min(room, kMaxLanes)) : 1;
    room /= schedule.parts;
    if (schedule.parts > 1) {
      schedule.lane_axis = ir::kPartAxis;
    } else if (schedule.lane_axis == ir::kPartAxis) {
      schedule.lane_axis = 0;
    }
    for (int axis = 0; axis < 3; ++axis) {
      int& block = schedule.block[axis];
      block = axis == schedule.lane_axis ? power_of_two(block, 1, std::min(room, kMaxLanes))
                                         : std::clamp(block, 1, std::min(room, kMaxCopies));
      room = std::max(room / block, 1);
    }
    for (int& side : schedule.group) side = std::clamp(side, 1, kMaxGroupSide);
    const bool packs = schedule.stage > 0 && schedule.lane_axis == 0 && schedule.block[2] == 1 &&
                       profile_.shared_loads(0) > 0;
    schedule.stage = packs ? 1 : 0;
    if (packs) schedule.group[0] = 1;
    return schedule;
  }

  double seconds(const Schedule& schedule) const override {
    const auto [cycles, size] = block_cost(schedule);
    const double lanes = cells_in(tile_of(schedule.block)) * schedule.parts;
    const bool is_least = lanes <= target_.vector_lanes && schedule.unroll == 1;
    if ((size > kMaxBlockSize && !is_least) || separates_cells(schedule)) {
      return std::numeric_limits<double>::infinity();
    }
    const Tile block = tile_of(schedule.block);
    const Tile group{block[0] * schedule.group[0], block[1] * schedule.group[1], block[2]};
    const Tile grid = tile_of(profile_.extent);
    const std::array<Tile, 6> tiles{block,
                                    Tile{group[0], block[1], block[2]},
                                    group,
                                    Tile{grid[0], group[1], group[2]},
                                    Tile{grid[0], grid[1], group[2]},
                                    grid};
    const std::optional<int> packed = schedule.stage > 0 ? std::optional(0) : std::nullopt;
    const double written = profile_.cells() * profile_.output_bytes;
    const auto beyond = [&](double capacity) {
      return cache_misses(profile_, tiles, capacity, kRunOverhead, packed) + written;
    };
    const double groups = tiles_in_grid(profile_, group);
    const double turns = std::ceil(groups / target_.cores);
    const double cores = groups / turns;
    const double packing = packed ? groups * packing_cycles(schedule) : 0;

    const double arrays = footprint(profile_, grid, 0) + written;
    const bool stays_cached = arrays < 0.5 * target_.shared_cache_bytes;
    const double memory_rate = std::min(cores * kMemoryRate, kWholeMemoryRate);
    const double running = overlapped(
        {(cycles * tiles_in_grid(profile_, block) + packing) / cores,
         beyond(kNearestCacheBytes) / kCoreCacheRate / cores,
         beyond(0.75 * target_.core_cache_bytes) / kSharedCacheRate / cores,
         stays_cached ? 0 : beyond(0.5 * target_.shared_cache_bytes / cores) / memory_rate});
    const double overhead = groups > 1 ? kWakingOverhead : kLaunchOverhead;
    const double slowdown = 1 + kLongBlockSlowdown * std::min(size / kMaxBlockSize, 1.0) +
                            kStreamSlowdown * std::max(streams(schedule) - kFreeStreams, 0.0);
    return (running * slowdown + overhead + size * kChargePerInstruction) / kCyclesPerSecond;
  }

 private:
  struct BlockCost {
    double cycles = 0;
    double size = 0;
  };

  bool transposes() const {
    return std::ranges::any_of(profile_.work, [&](const Work& work) {
      return work.access.strides[1] == 1 &&
             std::abs(work.access.strides[0].value_or(0)) > kMaxShortStride;
    });
  }

  /// Gives a schedule work groups of a good length.
  Schedule grouped(Schedule schedule) const {
    schedule = legalize(schedule);
    const double cycles = block_cost(schedule).cycles;
    const double blocks = kGroupCycles / cycles;
    if (schedule.stage > 0) {
      // Each group packs its own panel, so rows are divided only to keep every core busy.
      constexpr int kGroupsPerCore = 4;
      constexpr int kLeastRowsOfBlocks = 8;
      const int panels = blocks_in(profile_.extent[0], schedule.block[0]) * profile_.extent[2];
      const bool is_shared = tiles_in_grid(profile_, tile_of(schedule.block)) >= 2 * blocks;
      const int pieces = is_shared ? blocks_in(kGroupsPerCore * target_.cores, panels) : 1;
      const int rows = blocks_in(profile_.extent[1], schedule.block[1]);
      schedule.group = {1, std::max(blocks_in(rows, pieces), kLeastRowsOfBlocks)};
      return schedule;
    }
    // By the largest grid, since a variant may serve many sizes.
    const auto fit = [&](int axis, double wish) {
      const ir::Interval grid = assumed_.coordinates(axis);
      const int most = blocks_in(static_cast<int>(grid.high - grid.low) + 1, schedule.block[axis]);
      return wish >= most ? most : power_of_two(wish, 1, most);
    };
    // A transposition goes square by square, so that it uses both arrays' pages while they are at
    // hand.
    schedule.group[0] = fit(0, transposes() ? std::sqrt(blocks) : blocks);
    const int across =
        std::min(schedule.group[0], blocks_in(profile_.extent[0], schedule.block[0]));
    schedule.group[1] = fit(1, blocks / across);
    return schedule;
  }

  /// The rows that successive blocks go on reading or writing.
  double streams(const Schedule& schedule) const {
    const Tile rows{1, 1.0 * schedule.block[1], 1.0 * schedule.block[2]};
    if (schedule.lane_axis != 0 || profile_.loops.size() > 1) return 0;
    double count = cells_in(rows);
    for (const Work& work : profile_.work) {
      if (work.kind == Work::Kind::Load && work.access.strides[0] == 1)
        count += work.weight * distinct_values(work, rows) / work.access.fields;
    }
    return count;
  }

  double packing_cycles(const Schedule& schedule) const {
    double cycles = 0;
    for (const Work& work : profile_.work) {
      if (work.access.shared_axis != 0) continue;
      const double bytes = 4.0 * schedule.block[0];
      const double each = work.access.strides[0] == 1 ? (bytes + kRunOverhead) / kSharedCacheRate
                                                      : schedule.block[0] * kGatherPerLane;
      cycles += work.weight * work.count * profile_.loops[work.loop].iterations * each;
    }
    return cycles;
  }

  BlockCost block_cost(const Schedule& schedule) const {
    std::vector<Iteration> iterations(profile_.loops.size());
    for (const Work& work : profile_.work) count(work, schedule, iterations[work.loop]);
    count_stores(schedule, iterations[0]);

    Tile together{1, 1, 1};
    BlockCost cost{kBlockOverhead};
    for (int index = 0; index < std::ssize(iterations); ++index) {
      const Profile::Loop& loop = profile_.loops[index];
      Iteration& each = iterations[index];
      double separate = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_copied = axis != schedule.lane_axis && loop.diverges[axis];
        together[axis] = is_copied ? 1 : schedule.block[axis];
        if (is_copied) separate *= schedule.block[axis];
      }
      // What does not fit is stored and loaded again.
      constexpr int kTemporaries = 2;
      const double wanted = (each.registers + each.operands) / separate + kTemporaries;
      // A sum that is spilled goes through memory for each of its terms.
      const double terms = loop.is_reduction ? std::max(loop.chain, 1.0) : 1;
      each.loads += 4 * terms * std::max(wanted - target_.vector_registers, 0.0);
      const double throughput = overlapped(
          {each.operations / kVectorOperations, each.loads / kLoads + each.gathering,
           (each.size() + kIterationOverhead / unrolled(index, schedule)) / kInstructions});
      // Successive blocks overlap, as far as they fit in the window.
      const double overlap =
          std::min((index == 0 ? 1 : loop.iterations) * each.size() / kWindow, 1.0);
      const double latency = loop.chain * kFloatLatency * separate * overlap;
      cost.cycles += times_run(index, schedule, together) * overlapped({throughput, latency});
      cost.size += each.size() * unrolled(index, schedule);
      if (loop.is_reduction && schedule.parts > 1) {
        cost.cycles += times_run(loop.parent, schedule, together) * each.registers *
                       (std::log2(target_.vector_lanes) + 1) * 2;
      }
    }
    return cost;
  }

  void count(const Work& work, const Schedule& schedule, Iteration& iteration) const {
    const int lane_axis = schedule.lane_axis;
    const bool in_parts = lane_axis == ir::kPartAxis;
    const bool is_vector = work.kind != Work::Kind::Index &&
                           (in_parts ? profile_.is_split(work.loop)
                                     : work.varies[lane_axis] && schedule.block[lane_axis] > 1);
    // Vectors that are shifted by a lane are different vectors, so only copies share values.
    Tile copies = tile_of(schedule.block);
    const double lanes = in_parts ? schedule.parts : std::exchange(copies[lane_axis], 1);
    const double vectors = is_vector ? std::max(lanes / target_.vector_lanes, 1.0) : 1;
    const double distinct = distinct_values(work, copies) * vectors;
    const double values = work.weight * distinct;
    switch (work.kind) {
      case Work::Kind::Arithmetic: iteration.operations += values; break;
      case Work::Kind::Index: iteration.scalars += values / 2; break;
      case Work::Kind::Carried: iteration.registers += values; break;
      case Work::Kind::Load: {
        Profile::Stride stride =
            in_parts ? work.access.along_parts : work.access.strides[lane_axis];
        if (!is_vector) stride = 0;
        if (schedule.stage > 0 && work.access.shared_axis == 0) stride = 1;
        count_access(values, stride, work, schedule, iteration);
        const bool is_reused = distinct < work.count * vectors * cells_in(copies);
        if (is_vector && is_reused)
          iteration.operands = std::max(iteration.operands, distinct / work.count);
      }
    }
  }

  void count_access(double values, Profile::Stride stride, const Work& work,
                    const Schedule& schedule, Iteration& iteration) const {
    const int lanes = target_.vector_lanes;
    const double size = stride ? std::abs(static_cast<double>(*stride)) : lanes * lanes;
    const int across = schedule.lane_axis == 0 ? 1 : 0;
    const int side =
        schedule.lane_axis == ir::kPartAxis ? schedule.parts : schedule.block[schedule.lane_axis];
    const bool is_square =
        stride && ((work.access.strides[across] == 1 && schedule.block[across] % side == 0) ||
                   (work.access.along_loop == 1 && unrolled(work.loop, schedule) % side == 0));
    if (size <= 1) {
      // A shifted vector lies across two cache lines.
      const bool is_shifted = size == 1 && work.access.fields > 1 && schedule.stage == 0;
      iteration.loads += values * (is_shifted ? 2 : 1);
    } else if (size <= kMaxShortStride) {
      iteration.loads += values * size / std::min<double>(work.access.fields, size);
      iteration.operations += values * size;
    } else if (is_square) {
      iteration.loads += values;
      iteration.operations += values * std::log2(lanes) * kVectorOperations;
    } else {
      iteration.loads += values;
      iteration.gathering += values * lanes * kGatherPerLane;
    }
  }

  void count_stores(const Schedule& schedule, Iteration& iteration) const {
    const double numbers = cells_in(tile_of(schedule.block)) * profile_.output_numbers;
    const double row = 1.0 * profile_.extent[0] * profile_.output_numbers;
    const bool is_interleaved = schedule.block[0] == profile_.extent[0] && row <= kMaxShortStride;
    const bool in_vectors = schedule.lane_axis == 0 || (schedule.lane_axis == 1 && is_interleaved);
    iteration.loads += kLoads * numbers / (in_vectors ? target_.vector_lanes : 1);
  }
};

}  // namespace vectors
}  // namespace

std::unique_ptr<CostModel> vector_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target) {
  return std::make_unique<vectors::Model>(profile, assumed, target);
}

}  // namespace cellwise::passes
