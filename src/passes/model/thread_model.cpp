// The cost model of a GPU. A launch takes as long as the busiest of its units: instruction issue,
// the nearest cache, the shared cache or memory. With too few threads to hide their waits, it takes
// as long as those do. The numbers below were fitted to the times of some 7,000 schedules of 130
// launches on an H100.

#include <algorithm>
#include <cmath>
#include <limits>

#include "passes/model/gpu.hpp"
#include "passes/model/thread_schedules.hpp"
#include "passes/schedule/stage_tiles.hpp"

namespace cellwise::passes {
namespace {
namespace threads {

using namespace gpu;
using Work = Profile::Work;

// In cycles.
constexpr double kMemoryLatency = 790;
constexpr double kCacheLatency = 645;
constexpr double kNearLatency = 40;
constexpr double kArithmeticLatency = 4;
constexpr double kBarrierLatency = 40;
/// What is left of the wait for a staged tile, although it is fetched ahead.
constexpr double kTileLatency = 585;
/// To start a group, which the whole GPU does one at a time.
constexpr double kGroupOverhead = 0.66;
/// For each line that an access touches in the nearest cache. Each doubling of them adds a share.
constexpr double kCyclesPerLine = 0.666;
constexpr double kScatteredLines = 0.1;

// Shares of a launch's time.
/// A group that stages tiles waits at barriers, with no other group to fill in.
constexpr double kIdleAtBarriers = 0.088;
/// A group that fills its multiprocessor keeps all of it until the slowest subgroup ends.
constexpr double kIdleWhenAlone = 0.375;
/// Of one wave of groups: the GPU is partly idle while the last one drains.
constexpr double kIdleInLastWave = 0.3;
/// For each cell of a block, whose accesses reach memory further apart in time.
constexpr double kMemoryLossPerCell = 0.001;
/// Of the bytes that a group asks for, those that its neighbours have not just fetched.
constexpr double kShareFromCache = 0.614;
/// A GPU's units hide each other's times less well than a core's.
constexpr double kOverlap = 2.46;

// In bytes. Memory loses the time of so many at each run that it reads, and at each run that it
// writes if that begins within a sector.
constexpr double kReadGap = 13;
constexpr double kUnalignedWriteGap = 42;
/// Stores to one sector that follow each other closely are joined, so it is written no more often.
constexpr double kMostWritesOfASector = 5.3;
/// The further lines that a row of threads touches where its addresses begin within one.
constexpr double kUnalignedLines = 0.7;

// In instructions.
constexpr double kThreadOverhead = 24;
constexpr double kIterationOverhead = 4;
/// A loop within a tile also finds its addresses, and waits for its first loads.
constexpr double kStagedIterationOverhead = 47;
constexpr double kLoadWithAddress = 5.56;
/// Staging a number, and one that must be transposed on its way.
constexpr double kFetchPerNumber = 3.1;
constexpr double kTransposedFetch = 11.3;
constexpr double kJoinPerStep = 6;

constexpr double kBaseRegisters = 21.7;
/// A compiler keeps this many loads in flight at most, and fewer where registers are short.
constexpr double kMaxLoadRegisters = 109;
constexpr double kMinLoadRegisters = 16;
/// For the addresses of the tiles that a thread fetches, stores and reads back.
constexpr double kStagingRegisters = 33.6;
/// Limits that keep compiling quick: a thread's instructions, and what each one is charged.
constexpr double kMaxThreadSize = 3'200;
/// Unrolling past this makes a loop slower, unless its loads come from tiles.
constexpr double kMaxUnrolledSize = 1'090;
constexpr double kMaxEmulatedSize = 320;
constexpr double kChargePerInstruction = 1;
/// Code of the greatest size takes so many registers for its intermediate values. It runs slower
/// than its instructions suggest, by their share of all.
constexpr double kLongCodeRegisters = 14.7;
/// Where the data decides a loop's count, many cells have no more than this share of the mean.
constexpr double kShortCount = 0.6;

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

class Model final : public ThreadSchedules {
 public:
  using ThreadSchedules::ThreadSchedules;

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
    const double waves = std::max(in_turn / resident, 1.0);
    // A multiprocessor that has no group leaves its share of the bandwidth unused.
    const double busy = groups / in_turn / kMultiprocessors;

    const bool is_alone = resident == 1 && schedule.parts == 1 && thread.shared_bytes == 0;
    const double issued = thread.instructions * (is_alone ? 1 + kIdleWhenAlone : 1);
    const double running = overlapped(
        {in_turn * subgroups * issued / kIssueRate,
         in_turn * subgroups * thread.lines * kCyclesPerLine,
         bytes_from_cache(schedule, layout) / (kCacheRate * busy),
         memory_cycles(schedule, layout, waves), waves * thread.cycles, groups * kGroupOverhead},
        kOverlap);
    const double slowdown =
        1 + kLongCodeRegisters / most_registers * std::min(thread.mingled / kMaxThreadSize, 1.0) +
        (thread.shared_bytes > 0 ? kIdleAtBarriers / resident : 0) + kIdleInLastWave / (1 + waves);
    return (running * slowdown + kLaunchOverhead + thread.size * kChargePerInstruction) /
           kCyclesPerSecond;
  }

 private:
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

  /// The arrays whose loops load the same elements for every cell. Groups that share a
  /// multiprocessor find those in its own cache.
  double common_bytes() const {
    double bytes = 0;
    for (int buffer = 0; buffer < std::ssize(profile_.array_bytes); ++buffer) {
      const auto loads_it = [&](const Work& each) {
        return each.kind == Work::Kind::Load && each.access.buffer == buffer;
      };
      const auto loads_its_own = [&](const Work& each) {
        return loads_it(each) && (each.loop == 0 || each.varies != std::array<bool, 3>{});
      };
      if (std::ranges::any_of(profile_.work, loads_it) &&
          std::ranges::none_of(profile_.work, loads_its_own))
        bytes += profile_.array_bytes[buffer];
    }
    return bytes;
  }

  double bytes_written() const { return profile_.cells() * profile_.output_bytes; }

  double bytes_from_cache(const Schedule& schedule, const Layout& layout) const {
    const double own =
        std::max(footprint(profile_, layout.group, kSectorBytes) - common_bytes_, 0.0);
    return kShareFromCache * (own * tiles_in_grid(profile_, layout.group) +
                              bytes_written() * sectors_per_store(schedule, layout));
  }

  double memory_cycles(const Schedule& schedule, const Layout& layout, double waves) const {
    const Tile grid = tile_of(profile_.extent);
    const double arrays = footprint(profile_, grid, 0) + bytes_written();
    if (arrays < kCacheBytes) return 0;
    const std::array<Tile, 4> tiles{layout.group, Tile{grid[0], layout.group[1], layout.group[2]},
                                    Tile{grid[0], grid[1], layout.group[2]}, grid};
    // A second loop over a row finds it in the cache only if the rows at work all fit.
    const int trips = arrays / waves < kCacheBytes ? 1 : profile_.passes_over_an_array();
    const double read = trips * cache_misses(profile_, tiles, kCacheBytes, kSectorBytes);

    const double stored_run =
        std::min<double>(layout.in_step[0] * layout.apart[0], target_.subgroup_size);
    const double gaps =
        rows_are_aligned() ? 0 : kUnalignedWriteGap / (stored_run * profile_.output_bytes);

    // Where few threads share a row, they take short runs from many rows.
    const bool shares_rows = layout.in_step[2] > 1 && !profile_.loops_diverge();
    const double loaded_run = schedule.lane_axis == ir::kPartAxis
                                  ? schedule.parts * schedule.run
                                  : std::max(layout.in_step[2], layout.in_step[0] * schedule.run);
    const double loss = shares_rows ? kReadGap / std::max(4 * loaded_run, 2 * kSectorBytes) : 0;
    return (read + bytes_written() * (1 + gaps)) * (1 + loss) *
           (1 + kMemoryLossPerCell * cells_in(layout.block)) / kMemoryRate;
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
                              const Layout& layout, bool is_aligned) {
    double lines = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double threads = layout.in_step[axis];
      if (strides[axis] == 0) continue;
      const double gap =
          strides[axis] ? std::abs(*strides[axis] * bytes * layout.apart[axis]) : kLineBytes / 2;
      const double further = axis == 0 && !is_aligned ? kUnalignedLines : 0;
      lines *= std::min(std::max(threads * gap / kLineBytes, 1.0) + further, threads);
    }
    return lines;
  }

  double sectors_per_store(const Schedule& schedule, const Layout& layout) const {
    const bool in_quads = schedule.run == kQuad && schedule.lane_axis == 0 && rows_are_aligned();
    const double own = in_quads ? kQuad : 1;
    const bool is_dense =
        layout.apart[0] == own && layout.in_step[0] * own >= std::min(profile_.extent[0], 8);
    const bool spans_rows =
        1.0 * profile_.extent[0] * profile_.output_bytes < kSectorBytes && layout.block[1] == 1;
    return is_dense || spans_rows ? 1
                                  : std::clamp(kSectorBytes / (own * profile_.output_bytes), 1.0,
                                               kMostWritesOfASector);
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
        lines_touched({access.strides[0], access.strides[1], along_parts}, access.bytes, layout,
                      work.spread[0] == 1 && rows_are_aligned());
    iteration.instructions += values / numbers * kLoadWithAddress;
    iteration.lines +=
        values / numbers *
        std::max(lines * (1 + kScatteredLines * std::log2(lines)), numbers > 1 ? 2.0 : 1.0);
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
      const double own = std::max(loop.iterations / (loop.is_reduction ? schedule.parts : 1) *
                                      (loop.diverges[0] ? kShortCount : 1),
                                  1.0);
      // A loop that is shorter than its unrolling runs as the remainder.
      const double batch = unroll * runs <= own ? unroll * runs : runs <= own ? runs : 1;
      double separate = 1;
      for (int axis = 0; axis < 3; ++axis) separate *= loop.diverges[axis] ? layout.block[axis] : 1;
      // Cells that each have their own copy of a loop wait only for the other threads.
      const Tile threads{layout.in_step[0], layout.in_step[1], 1};
      const double times = times_run(
          index, schedule, separate > 1 && schedule.stage == 0 ? threads : layout.together);
      const bool loops_in_tile = each.staged_bytes > 0 && unroll < schedule.stage;
      const double overhead = loops_in_tile ? kStagedIterationOverhead : kIterationOverhead;
      const double instructions = each.instructions + (index > 0 ? overhead * separate / batch : 0);
      const double room = std::clamp(target_.thread_registers - kBaseRegisters - each.carried,
                                     kMinLoadRegisters, kMaxLoadRegisters);
      const double ahead = each.staged_bytes > 0 || loop.has_branch ? 1 : batch;
      const double in_flight = std::min(each.loaded * ahead / separate, room);
      const double trips = each.loaded > 0 ? each.loaded / in_flight : 0;
      const double barriers =
          each.staged_bytes > 0 ? (2 * kBarrierLatency + kTileLatency) / schedule.stage : 0;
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
    iteration.lines += stores * lines_touched({1, profile_.extent[0], 0}, profile_.output_bytes,
                                              layout, rows_are_aligned());
  }

  double common_bytes_ = common_bytes();
};

}  // namespace threads
}  // namespace

std::unique_ptr<CostModel> thread_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target) {
  return std::make_unique<threads::Model>(profile, assumed, target);
}

}  // namespace cellwise::passes
