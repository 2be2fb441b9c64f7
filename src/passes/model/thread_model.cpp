// The cost model of a GPU. A launch takes as long as the busiest of its units: instruction issue,
// the nearest cache, the shared cache or memory. With too few threads to hide their waits, it takes
// as long as those do.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "passes/model/cost_model.hpp"
#include "passes/model/gpu.hpp"
#include "passes/schedule/stage_tiles.hpp"

namespace cellwise::passes {
namespace {
namespace threads {

using namespace gpu;
using Work = Profile::Work;

// In cycles.
constexpr double kMemoryLatency = 600;
constexpr double kCacheLatency = 250;
constexpr double kNearLatency = 40;
constexpr double kArithmeticLatency = 4;
constexpr double kBarrierLatency = 40;
/// The share of its time that a group which stages tiles waits, with no other group to fill in.
constexpr double kIdleAtBarriers = 0.1;
/// Any other group keeps its registers until its slowest subgroup ends, which shows unless so many
/// groups are resident.
constexpr double kIdleAtTheEnd = 1;
constexpr double kEnoughGroups = 8;
/// To start a group, which the whole GPU does one at a time.
constexpr double kGroupOverhead = 1;
/// In instructions.
constexpr double kThreadOverhead = 24;
constexpr double kIterationOverhead = 4;
/// A loop within a tile also finds its addresses, and waits for its first loads.
constexpr double kStagedIterationOverhead = 100;
constexpr double kLoadWithAddress = 2.5;
/// Staging a number, and one that must be transposed on its way.
constexpr double kFetchPerNumber = 3;
constexpr double kTransposedFetch = 12;
constexpr double kJoinPerStep = 8;

constexpr double kBaseRegisters = 24;
/// A compiler keeps no more loads than this in flight.
constexpr double kMaxLoadRegisters = 56;
/// For the addresses of the tiles that a thread fetches, stores and reads back.
constexpr double kStagingRegisters = 12;
/// Limits that keep compiling quick: a thread's instructions, and what each one is charged.
constexpr double kMaxThreadSize = 3'200;
/// Unrolling past this makes a loop slower, unless its loads come from tiles.
constexpr double kMaxUnrolledSize = 2'000;
constexpr double kMaxEmulatedSize = 240;
constexpr double kChargePerInstruction = 1;
/// Code of the greatest size takes so many registers for its intermediate values. It runs slower
/// than its instructions suggest, by their share of all.
constexpr double kLongCodeRegisters = 50;

int threads_for(int extent, int block) {
  constexpr int kMostAlongAnAxis = 1024;
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min((extent - 1) / block + 1, kMostAlongAnAxis))));
}

/// What one iteration of a loop does in one thread.
struct Iteration {
  double instructions = 0;
  /// The cycles for which its subgroup takes the nearest cache, or shared memory.
  double lines = 0;
  double carried = 0;
  double loaded = 0;
  /// Of the slowest of its loads.
  double latency = 0;
  double staged_bytes = 0;
};

class Model final : public CostModel {
 public:
  using CostModel::CostModel;

  std::vector<Schedule> candidates() const override {
    std::vector<Schedule> found;
    add_blocks(found);
    if (profile_.shared_loads(0) + profile_.shared_loads(1) > 0) add_staged_tiles(found);
    if (profile_.has_reduction()) add_split_reductions(found);
    return found;
  }

  Schedule legalize(Schedule schedule) const override {
    constexpr int kMaxUnroll = 16;
    constexpr int kMaxStage = 32;
    schedule.matrix_axis = 0;
    const std::array shared{profile_.shared_loads(0), profile_.shared_loads(1)};
    schedule.unroll = std::clamp(schedule.unroll, 1, kMaxUnroll);
    schedule.run = schedule.run >= kQuad ? kQuad : 1;
    schedule.parts =
        profile_.has_reduction() ? power_of_two(schedule.parts, 1, target_.max_group_threads) : 1;
    if (schedule.parts == 1 && schedule.lane_axis == ir::kPartAxis) schedule.lane_axis = 0;
    schedule.stage = schedule.stage > 0 && schedule.parts == 1 && shared[0] + shared[1] > 0
                         ? power_of_two(schedule.stage, kQuad, kMaxStage)
                         : 0;
    if (schedule.stage > 0) schedule.run = kQuad;
    const bool cooperates = schedule.stage > 0 || schedule.parts > 1;
    schedule.block[2] = cooperates ? 1 : std::clamp(schedule.block[2], 1, kMaxCopies);

    int threads = target_.max_group_threads / schedule.parts;
    for (const int axis : {0, 1}) {
      const int run = schedule.stage > 0 || axis == schedule.lane_axis ? schedule.run : 1;
      schedule.block[axis] = std::clamp(schedule.block[axis] / run * run, run, kMaxCopies);
      int& side = schedule.group[axis];
      side = target_.faults.pads_work_groups ? power_of_two(side, 1, threads)
                                             : std::clamp(side, 1, threads);
      threads /= side;
    }
    if (target_.faults.pads_work_groups) {
      constexpr int kWidestVector = 16;
      schedule.group[0] =
          std::max(schedule.group[0], kWidestVector / (schedule.group[1] * schedule.parts));
    }

    const auto cells = [&](int axis) { return schedule.block[axis] * schedule.group[axis]; };
    while (schedule.stage > kQuad && shared[0] * staged_bytes(cells(0), schedule.stage) +
                                             shared[1] * staged_bytes(cells(1), schedule.stage) >
                                         target_.max_shared_bytes) {
      schedule.stage /= 2;
    }
    while (schedule.parts > 1 &&
           4 * cells(0) * cells(1) * schedule.parts > target_.max_shared_bytes) {
      schedule.parts /= 2;
    }
    return schedule.parts == 1 && schedule.lane_axis == ir::kPartAxis ? legalize(schedule)
                                                                      : schedule;
  }

  double seconds(const Schedule& schedule) const override {
    const Layout layout = layout_of(schedule);
    const Thread thread = run_thread(schedule, layout);
    const bool is_least = cells_in(layout.block) == 1 && schedule.unroll == 1;
    const bool is_unrolled = schedule.unroll > 1 && schedule.stage == 0;
    const double longest = target_.emulates_threads ? kMaxEmulatedSize
                           : is_unrolled            ? kMaxUnrolledSize
                                                    : kMaxThreadSize;
    const double most_registers = target_.thread_registers;
    const bool spills = thread.registers > std::min(most_registers, kRegisters / layout.threads);
    if (((thread.size > longest || spills) && !is_least) || separates_cells(schedule)) {
      return std::numeric_limits<double>::infinity();
    }
    if (thread.shared_bytes > target_.max_shared_bytes)
      return std::numeric_limits<double>::infinity();

    const double subgroups = std::ceil(layout.threads / target_.subgroup_size);
    const double slots = subgroups * target_.subgroup_size;
    const double resident = std::max(
        std::floor(std::min({kResidentGroups, kResidentThreads / slots,
                             kRegisters / (slots * std::min(thread.registers, most_registers)),
                             kSharedBytes / std::max(thread.shared_bytes, 1.0)})),
        1.0);
    const double groups = tiles_in_grid(profile_, layout.group);
    const double in_turn = std::ceil(groups / kMultiprocessors);

    const Tile grid = tile_of(profile_.extent);
    const std::array<Tile, 4> tiles{layout.group, Tile{grid[0], layout.group[1], layout.group[2]},
                                    Tile{grid[0], grid[1], layout.group[2]}, grid};
    const double written = profile_.cells() * profile_.output_bytes;
    const double arrays = footprint(profile_, grid, 0) + written;
    const double from_cache = footprint(profile_, layout.group, kSectorBytes) * groups +
                              written * sectors_per_store(schedule, layout);
    // A second loop over a row finds it in the cache only if the rows at work all fit.
    const double at_work = arrays * std::min(resident / in_turn, 1.0);
    const int trips = at_work < kCacheBytes ? 1 : profile_.passes_over_an_array();
    const double from_memory =
        arrays < kCacheBytes
            ? 0
            : trips * cache_misses(profile_, tiles, kCacheBytes, kSectorBytes) + written;
    // Memory is slower where few threads share a row, and so take short runs from many rows.
    const bool shares_rows = schedule.lane_axis == ir::kPartAxis && !profile_.loops_diverge();
    const double run_bytes = std::max(4.0 * schedule.parts * schedule.run, 2 * kSectorBytes);
    const double memory_rate = kMemoryRate / (shares_rows ? 1 + kSectorBytes / run_bytes : 1);
    // A multiprocessor that has no group leaves its share of the bandwidth unused.
    const double busy = groups / in_turn / kMultiprocessors;

    const bool cooperates = schedule.parts > 1 || thread.shared_bytes > 0;
    const double unused =
        cooperates ? 0 : kIdleAtTheEnd * std::max(1 / resident - 1 / kEnoughGroups, 0.0);
    const double running = overlapped(
        {in_turn * std::max(subgroups, 1.0) * thread.instructions * (1 + unused) / kIssueRate,
         in_turn * subgroups * thread.lines, from_cache / (kCacheRate * busy),
         from_memory / memory_rate, std::max(in_turn / resident, 1.0) * thread.cycles,
         groups * kGroupOverhead});
    const double slowdown =
        1 + kLongCodeRegisters / most_registers * std::min(thread.mingled / kMaxThreadSize, 1.0) +
        (thread.shared_bytes > 0 ? kIdleAtBarriers / resident : 0);
    return (running * slowdown + kLaunchOverhead + thread.size * kChargePerInstruction) /
           kCyclesPerSecond;
  }

 private:
  // ---- Candidates

  std::vector<int> unrollings() const {
    if (profile_.loops.size() == 1 || target_.emulates_threads) return {1};
    return {1, 4, 16};
  }

  /// A variant that serves many sizes must not stay as small as the first of them.
  int threads_along(int axis, int block, int wish) const {
    const bool is_fixed = assumed_.ranges[ir::slot::kEnd + axis].is_point();
    const int needed = threads_for(profile_.extent[axis], block);
    return std::min(wish,
                    is_fixed || axis > 0 ? needed : std::max(needed, 2 * target_.subgroup_size));
  }

  void add_in_groups(Schedule schedule, std::initializer_list<int> widths, int threads,
                     std::vector<Schedule>& found) const {
    for (const int width : widths) {
      const int across = threads_along(0, schedule.block[0], std::min(width, threads));
      const std::array group{across, threads_along(1, schedule.block[1], threads / across)};
      if (width != *widths.begin() && group == schedule.group) continue;
      schedule.group = group;
      for (const int unroll : unrollings()) {
        schedule.unroll = unroll;
        found.push_back(schedule);
      }
    }
  }

  void add_blocks(std::vector<Schedule>& found) const {
    constexpr int kGroupThreads = 256;
    std::vector<std::pair<int, int>> widths_and_runs{
        {1, 1}, {2, 1}, {4, 1}, {4, kQuad}, {8, kQuad}};
    if (profile_.extent[0] <= kMaxCopies) widths_and_runs.emplace_back(profile_.extent[0], 1);
    for (const int depth : sizes_along(2, {4, 8, 16})) {
      for (const int rows : sizes_along(1, {2, 4, 8})) {
        for (const auto& [width, run] : widths_and_runs) {
          const Schedule schedule{.block = {width, rows, depth}, .run = run};
          add_in_groups(schedule, {8, 32, kGroupThreads}, kGroupThreads, found);
          if (width * rows * depth >= 16) add_in_groups(schedule, {32}, kGroupThreads / 2, found);
        }
      }
    }
  }

  void add_staged_tiles(std::vector<Schedule>& found) const {
    const int depth = target_.emulates_threads ? kQuad : 16;
    for (const int rows : {4, 8}) {
      for (const int width : {4, 8, 16}) {
        for (const int threads : {64, 128, 256}) {
          add_in_groups({.block = {width, rows, 1}, .run = kQuad, .stage = depth}, {8, 16}, threads,
                        found);
        }
      }
    }
  }

  void add_split_reductions(std::vector<Schedule>& found) const {
    constexpr int kGroupThreads = 256;
    for (int parts = 4; parts <= target_.max_group_threads; parts *= 2) {
      const int others = std::max(kGroupThreads / parts, 1);
      for (const int run : {1, kQuad}) {
        for (const int width : sizes_along(0, {4})) {
          add_in_groups(
              {.block = {width, 1, 1}, .run = run, .lane_axis = ir::kPartAxis, .parts = parts},
              {others}, others, found);
        }
        // Where it is the cells that lie side by side in memory, successive threads take cells.
        const int across = target_.subgroup_size / run;
        add_in_groups({.block = {run, 1, 1}, .run = run, .parts = parts}, {across},
                      std::max(others, across), found);
      }
    }
  }

  // ---- Estimating

  struct Layout {
    Tile block;
    Tile group;
    double threads = 1;
    /// How many threads of a subgroup lie along x, along y and along the parts, and how many cells
    /// or iterations apart they are.
    Tile in_step{};
    Tile apart{};
    /// The cells that must wait for each other.
    Tile together{};
  };

  struct Thread {
    double instructions = kThreadOverhead;
    double lines = 0;
    /// From its start to its end, if it never waits for a turn.
    double cycles = 0;
    double size = 0;
    /// The part of that in which a compiler mingles iterations. A staged loop's follow each other.
    double mingled = 0;
    double registers = 0;
    double shared_bytes = 0;
  };

  Layout layout_of(const Schedule& schedule) const {
    const Tile block = tile_of(schedule.block);
    const Tile threads{1.0 * schedule.group[0], 1.0 * schedule.group[1], 1.0 * schedule.parts};
    Layout layout{
        block, {block[0] * threads[0], block[1] * threads[1], block[2]}, cells_in(threads)};
    const int first = std::min(schedule.lane_axis, 2);
    double left = target_.subgroup_size;
    for (const int axis : {first, first == 0 ? 1 : 0, first == 2 ? 1 : 2}) {
      const double most = schedule.stage > 0 && axis == 0 ? 8 : left;
      layout.in_step[axis] = std::max(std::min(threads[axis], most), 1.0);
      left /= layout.in_step[axis];
      layout.apart[axis] = axis == first || schedule.stage > 0 ? schedule.run
                           : axis < 2                          ? block[axis]
                                                               : 1;
    }
    layout.together = schedule.stage > 0
                          ? layout.group
                          : Tile{layout.in_step[0] * block[0], layout.in_step[1] * block[1], 1};
    return layout;
  }

  /// Whether each run of four cells begins on a multiple of four.
  bool rows_are_aligned() const {
    const auto& ranges = assumed_.ranges;
    const auto is_aligned = [&](int slot) {
      return ranges[slot].is_point() && ranges[slot].low % kQuad == 0;
    };
    const bool one_row =
        ranges[ir::slot::kSize + 1].high == 1 && ranges[ir::slot::kSize + 2].high == 1;
    const bool to_the_end =
        ranges[ir::slot::kSize].is_point() && ranges[ir::slot::kEnd] == ranges[ir::slot::kSize];
    return is_aligned(ir::slot::kBegin) &&
           (one_row ? to_the_end || is_aligned(ir::slot::kEnd)
                    : is_aligned(ir::slot::kSize) && is_aligned(ir::slot::kEnd));
  }

  /// The cache lines that one access of a subgroup touches.
  static double lines_touched(const std::array<Profile::Stride, 3>& strides, double bytes,
                              const Layout& layout) {
    double lines = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double threads = layout.in_step[axis];
      if (strides[axis] == 0) continue;
      const double gap =
          strides[axis] ? std::abs(*strides[axis] * bytes * layout.apart[axis]) : kLineBytes / 2;
      lines *= std::clamp(threads * gap / kLineBytes, 1.0, threads);
    }
    return lines;
  }

  double sectors_per_store(const Schedule& schedule, const Layout& layout) const {
    const bool in_quads = schedule.run == kQuad && schedule.lane_axis == 0 && rows_are_aligned();
    const double own = in_quads ? kQuad : 1;
    const bool is_dense =
        layout.apart[0] == own && layout.in_step[0] * own >= std::min(profile_.extent[0], 8);
    const bool spans_rows =
        profile_.extent[0] * profile_.output_bytes < kSectorBytes && layout.block[1] == 1;
    // Stores to one sector that follow each other closely are joined in part.
    return is_dense || spans_rows
               ? 1
               : std::clamp(kSectorBytes / (own * profile_.output_bytes), 1.0, 4.0);
  }

  /// How many of a class's numbers one instruction loads, on average.
  double numbers_per_load(const Work& work, const Schedule& schedule) const {
    const Profile::Access& access = work.access;
    const int unroll = unrolled(work.loop, schedule);
    const bool runs_along_parts =
        schedule.lane_axis == ir::kPartAxis && profile_.is_split(work.loop);
    const std::array<std::pair<Profile::Stride, int>, 4> runs{
        {{access.strides[0], schedule.lane_axis == 0 ? schedule.run : schedule.block[0]},
         {access.strides[1], schedule.block[1]},
         {access.strides[2], schedule.block[2]},
         {access.along_loop, runs_along_parts     ? schedule.run
                             : schedule.parts > 1 ? 1
                                                  : unroll}}};
    double most = access.fields;
    for (const auto& [stride, count] : runs) {
      if (!stride || (std::int64_t{*stride} * count) % kQuad != 0) return 1;
      if (*stride != 0 && std::abs(*stride) <= access.fields) most = std::max<double>(most, count);
    }
    if (most < 2 || !assumed_.ranges[ir::slot::kBegin].is_point()) return 1;
    // A stencil reaches into the quads on both sides.
    const int reach = work.spread[0] - 1;
    if (reach > 0 && access.strides[0] == 1)
      return (kQuad + reach) / (1 + 2 * std::ceil(reach / 8.0));
    return std::min<double>(most, kQuad);
  }

  void count_load(const Work& work, double values, const Schedule& schedule, const Layout& layout,
                  Iteration& iteration) const {
    const Profile::Access& access = work.access;
    iteration.loaded += values;
    if (schedule.stage > 0 && access.shared_axis) {
      const double cells = layout.group[*access.shared_axis];
      const double loads = work.weight * work.count;
      const double fetched = loads * cells / layout.threads;
      iteration.instructions +=
          values / kQuad + fetched * (access.along_loop == 1 ? kTransposedFetch : kFetchPerNumber);
      iteration.lines += values / kQuad * 2 + fetched * 2;
      iteration.carried += fetched * schedule.stage;
      iteration.staged_bytes += loads * staged_bytes(static_cast<int>(cells), schedule.stage);
      return;
    }
    const double numbers = numbers_per_load(work, schedule);
    const Profile::Stride along_parts = profile_.is_split(work.loop) ? access.along_outermost : 0;
    const double lines =
        lines_touched({access.strides[0], access.strides[1], along_parts}, access.bytes, layout);
    iteration.instructions += values / numbers * kLoadWithAddress;
    iteration.lines += values / numbers * std::max(lines, numbers > 1 ? 2.0 : 1.0);
    const double array = profile_.array_bytes[access.buffer];
    const bool is_common = !work.varies[0] && !work.varies[1] && schedule.parts == 1;
    const double latency = is_common && array < kNearBytes ? kNearLatency
                           : array < kCacheBytes           ? kCacheLatency
                                                           : kMemoryLatency;
    // An address that is itself loaded takes two trips.
    const bool is_indirect = work.loop == 0 ? !access.strides[0] : !access.along_loop;
    iteration.latency = std::max(iteration.latency, latency + (is_indirect ? kCacheLatency : 0));
  }

  Thread run_thread(const Schedule& schedule, const Layout& layout) const {
    std::vector<Iteration> iterations(profile_.loops.size());
    // Only the cells of one run are neighbours.
    const Tile run{std::min(layout.apart[0], layout.block[0]), layout.block[1], layout.block[2]};
    for (const Work& work : profile_.work) {
      const double runs = work.varies[0] ? layout.block[0] / run[0] : 1;
      const double values = work.weight * distinct_values(work, run) * runs;
      Iteration& iteration = iterations[work.loop];
      switch (work.kind) {
        case Work::Kind::Arithmetic: iteration.instructions += values; break;
        case Work::Kind::Index:
          iteration.instructions += values / run[0] / unrolled(work.loop, schedule);
          break;
        case Work::Kind::Carried: iteration.carried += values; break;
        case Work::Kind::Load: count_load(work, values, schedule, layout, iteration);
      }
    }
    count_stores(schedule, layout, iterations[0]);

    Thread thread;
    for (int index = 0; index < std::ssize(iterations); ++index) {
      const Profile::Loop& loop = profile_.loops[index];
      const Iteration& each = iterations[index];
      const int unroll = unrolled(index, schedule);
      const int runs = schedule.lane_axis == ir::kPartAxis && loop.is_reduction ? schedule.run : 1;
      const double batch =
          std::min(1.0 * unroll * runs,
                   std::max(loop.iterations / (loop.is_reduction ? schedule.parts : 1), 1.0));
      double separate = 1;
      for (int axis = 0; axis < 3; ++axis) separate *= loop.diverges[axis] ? layout.block[axis] : 1;
      const double times = times_run(index, schedule, layout.together);
      const bool loops_in_tile = each.staged_bytes > 0 && unroll < schedule.stage;
      const double overhead = loops_in_tile ? kStagedIterationOverhead : kIterationOverhead;
      const double instructions = each.instructions + (index > 0 ? overhead * separate / batch : 0);
      const double in_flight =
          std::min(each.loaded * (each.staged_bytes > 0 ? 1 : batch) / separate, kMaxLoadRegisters);
      const double trips = each.loaded > 0 ? each.loaded / in_flight : 0;
      const double barriers = each.staged_bytes > 0 ? 2 * kBarrierLatency / schedule.stage : 0;
      thread.instructions += times * instructions;
      thread.lines += times * each.lines;
      thread.cycles += times * (std::max(instructions, loop.chain * kArithmeticLatency * separate) +
                                trips * each.latency + barriers);
      thread.size += each.instructions * unroll * runs;
      thread.mingled += each.instructions * (each.staged_bytes > 0 ? kQuad : unroll * runs);
      thread.registers =
          std::max(thread.registers, kBaseRegisters + each.carried + in_flight +
                                         (each.staged_bytes > 0 ? kStagingRegisters : 0));
      thread.shared_bytes = std::max(thread.shared_bytes, each.staged_bytes);
      if (!loop.is_reduction || schedule.parts == 1) continue;
      const int lanes = schedule.lane_axis == ir::kPartAxis
                            ? std::min(schedule.parts, target_.exchange_lanes)
                            : 1;
      const double exchanges = each.carried * std::log2(lanes);
      const double steps =
          lanes == schedule.parts ? 0 : each.carried * (std::log2(schedule.parts / lanes) + 2);
      const double joining = (steps + exchanges) * kJoinPerStep;
      thread.instructions += joining;
      thread.cycles += steps * (kBarrierLatency + kNearLatency) + exchanges * kNearLatency;
      thread.size += joining;
      thread.mingled += joining;
    }
    return thread;
  }

  void count_stores(const Schedule& schedule, const Layout& layout, Iteration& iteration) const {
    const bool in_quads = schedule.run == kQuad && schedule.lane_axis == 0 && rows_are_aligned();
    const double stores = cells_in(layout.block) * profile_.output_numbers / (in_quads ? kQuad : 1);
    iteration.instructions += stores;
    iteration.lines +=
        stores * lines_touched({1, profile_.extent[0], 0}, profile_.output_bytes, layout);
  }
};

}  // namespace threads
}  // namespace

std::unique_ptr<CostModel> thread_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target) {
  return std::make_unique<threads::Model>(profile, assumed, target);
}

}  // namespace cellwise::passes
