#include <algorithm>
#include <bit>

#include "passes/schedule/choose_schedule.hpp"
#include "passes/schedule/stage_tiles.hpp"

namespace cellwise::passes {
namespace {

constexpr int kGroupThreads = 256;
/// About as many threads as keep a large GPU busy.
constexpr double kBusyThreads = 1 << 16;
constexpr double kUnrolledSize = 800;

int threads_for(int extent, int block) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min((extent - 1) / block + 1, 1024))));
}

}  // namespace

Schedule Scheduler::for_shader() const {
  const Profile::Loop& loop = profile_.loop;
  const Profile::Loads& loads = profile_.loads;
  if (is_product() && profile_.cells() >= 1 << 14) return shader_tiles();
  const bool starved = profile_.cells() < 8 * kBusyThreads && loop.iterations >= 256;
  const bool strided = loads.by_iterations > loads.contiguous && loop.iterations >= 32;
  Schedule schedule = loop.is_reduction && (starved || strided) ? shader_parts() : shader_block();
  // A driver that runs on the CPU gains little from long code, and is slow to compile it.
  if (loop.iterations > 0 && !target_.emulates_threads) {
    const int iterations = schedule.lane_axis == ir::kPartAxis ? schedule.run : 1;
    const auto size =
        static_cast<double>((loop.size + 1) * schedule.block[0] * schedule.block[1] * iterations);
    schedule.unroll = power_of_two(kUnrolledSize / size, 1, profile_.loops_diverge ? 16 : 8);
  }
  return schedule;
}

bool Scheduler::rows_are_aligned() const {
  const auto& ranges = assumed_.ranges;
  const bool one_row =
      ranges[ir::slot::kSize + 1].high == 1 && ranges[ir::slot::kSize + 2].high == 1;
  const auto is_aligned = [&](int slot) {
    return ranges[slot].is_point() && ranges[slot].low % kQuad == 0;
  };
  const bool to_the_end =
      ranges[ir::slot::kSize].is_point() && ranges[ir::slot::kEnd] == ranges[ir::slot::kSize];
  return is_aligned(ir::slot::kBegin) &&
         (one_row ? to_the_end || is_aligned(ir::slot::kEnd)
                  : is_aligned(ir::slot::kSize) && is_aligned(ir::slot::kEnd));
}

Schedule Scheduler::shader_tiles() const {
  const Profile::Loop& loop = profile_.loop;
  const bool large = profile_.cells() >= 32 * kBusyThreads && loop.carried <= 1 && loop.size <= 16;
  const int side = large && !target_.emulates_threads ? 8 : 4;
  const int depth = target_.emulates_threads ? 4 : 16;
  return {.block = {side, side},
          .group = {std::min(16, threads_for(profile_.extent[0], side)),
                    std::min(8, threads_for(profile_.extent[1], side))},
          .run = kQuad,
          .stage = depth,
          .unroll = power_of_two(16384.0 / static_cast<double>(side * side * loop.size), 1, depth)};
}

Schedule Scheduler::shader_parts() const {
  const Profile::Loop& loop = profile_.loop;
  const int width = profile_.extent[0];
  const int enough = power_of_two(
      std::min(8 * kBusyThreads * kQuad / profile_.cells(), loop.iterations / 16), 2, 1024);
  // Where it is the cells that lie side by side in memory, successive threads take cells.
  const int least_width =
      loop.walks_down ? target_.subgroup_size : static_cast<int>(kBusyThreads / 8);
  if (profile_.loads.by_iterations == 0 && profile_.cells() >= least_width &&
      width >= target_.subgroup_size) {
    const int run = loop.walks_down && rows_are_aligned() ? kQuad : 1;
    const int across = target_.subgroup_size / run;
    return {.block = {loop.size <= 64 ? kQuad : 1, 1},
            .group = {across, 1},
            .run = run,
            .parts = std::min(enough, kGroupThreads / across)};
  }
  const int run = loop.is_aligned && loop.size <= 16 ? kQuad : 1;
  const int parts =
      power_of_two(loop.iterations / (4 * run), 8, profile_.cells() < 256 ? 1024 : 128);
  const int rows =
      profile_.loads.shared > 0 && profile_.cells() * parts >= 8 * kBusyThreads ? 4 : 1;
  return {.block = {rows, 1},
          .group = {std::clamp(kGroupThreads / parts, 1, threads_for(width, rows)), 1},
          .run = run,
          .lane_axis = ir::kPartAxis,
          .parts = parts};
}

Schedule Scheduler::shader_block() const {
  const auto [width, height, depth] = profile_.extent;
  const Profile::Loads& loads = profile_.loads;
  const double by_size =
      (target_.emulates_threads ? 200.0 : 4000.0) / static_cast<double>(profile_.size + 1);
  const bool together = !profile_.loops_diverge && profile_.local_numbers == 0;
  const int cells =
      together ? power_of_two(std::min(by_size, profile_.cells() / kBusyThreads), 1, 16) : 1;

  // A wide stencil gains more from quads of loads than its stores lose by being out of line.
  const bool wide_stencil = profile_.shares_rows && loads.contiguous >= 16;
  const bool in_quads = cells >= kQuad && width >= 4 * kQuad && !profile_.branches_diverge &&
                        (rows_are_aligned() || wide_stencil);
  const bool shares_down =
      height >= 16 && (loads.transposed > 0 || profile_.loop.shared_loads[0] > 0 || wide_stencil ||
                       (profile_.shares_rows && !in_quads));
  Schedule schedule{.run = in_quads ? kQuad : 1};
  if (shares_down) {
    schedule.block = {schedule.run, std::min(cells / schedule.run, 4)};
  } else if (width >= 4 * target_.subgroup_size || in_quads) {
    // A second quad keeps memory busy during the first one's arithmetic.
    const bool overlaps = in_quads && profile_.cost > 50 && profile_.loop.iterations == 0 &&
                          width >= 8 * target_.subgroup_size;
    schedule.block[0] = std::min(cells, overlaps ? 2 * kQuad : kQuad);
  }

  if (width < 4 * kQuad && height >= 4 * kGroupThreads)
    schedule.block = {1, std::min(cells, kQuad)};

  // A warp should be close in both axes where its threads diverge, or read quads down columns.
  const bool square = profile_.loops_diverge || (loads.transposed > 0 && in_quads);
  const int across = height == 1   ? kGroupThreads
                     : square      ? 8
                     : shares_down ? target_.subgroup_size
                                   : kGroupThreads;
  schedule.group[0] = std::min(across, threads_for(width, schedule.block[0]));
  // Groups that overhang the grid take the slow way, so they should be few.
  while (height > 1 && schedule.group[0] > 8 &&
         width % (schedule.group[0] * schedule.block[0]) != 0 &&
         width < 8 * schedule.group[0] * schedule.block[0]) {
    schedule.group[0] /= 2;
  }
  schedule.group[1] =
      std::min(kGroupThreads / schedule.group[0], threads_for(height, schedule.block[1]));
  // A variant that serves many sizes must not stay as small as the first of them.
  if (!assumed_.ranges[ir::slot::kEnd].is_point()) {
    schedule.group[0] = std::max(schedule.group[0], 2 * target_.subgroup_size / schedule.group[1]);
  }
  return schedule;
}

Schedule Scheduler::legalize_for_shader(Schedule schedule) const {
  const Profile::Loop& loop = profile_.loop;
  schedule.unroll = std::clamp(schedule.unroll, 1, 16);
  schedule.run = schedule.run >= kQuad ? kQuad : 1;
  schedule.parts =
      loop.is_reduction ? power_of_two(schedule.parts, 1, target_.max_group_threads) : 1;
  if (schedule.parts == 1 && schedule.lane_axis == ir::kPartAxis) schedule.lane_axis = 0;
  const int shared_loads = loop.shared_loads[0] + loop.shared_loads[1];
  schedule.stage = schedule.stage > 0 && schedule.parts == 1 && shared_loads > 0
                       ? power_of_two(schedule.stage, 4, 32)
                       : 0;
  if (schedule.stage > 0) schedule.run = kQuad;

  int threads = target_.max_group_threads / schedule.parts;
  for (const int axis : {0, 1}) {
    const int run = schedule.stage > 0 || axis == schedule.lane_axis ? schedule.run : 1;
    schedule.block[axis] = std::clamp(schedule.block[axis] / run * run, run, 16);
    schedule.group[axis] = std::clamp(schedule.group[axis], 1, threads);
    if (target_.faults.pads_work_groups)
      schedule.group[axis] = power_of_two(schedule.group[axis], 1, threads);
    threads /= schedule.group[axis];
  }
  // Mesa fills its vectors up with threads that load nothing, and whose loops may then never end.
  if (target_.faults.pads_work_groups) {
    schedule.group[0] = std::max(schedule.group[0], 16 / (schedule.group[1] * schedule.parts));
  }

  const auto cells = [&](int axis) { return schedule.block[axis] * schedule.group[axis]; };
  while (schedule.stage > 4 &&
         loop.shared_loads[0] * staged_bytes(cells(0), schedule.stage) +
                 loop.shared_loads[1] * staged_bytes(cells(1), schedule.stage) >
             target_.max_shared_bytes) {
    schedule.stage /= 2;
  }
  while (schedule.parts > 1 && 4 * cells(0) * cells(1) * schedule.parts > target_.max_shared_bytes)
    schedule.parts /= 2;
  if (schedule.parts == 1 && schedule.lane_axis == ir::kPartAxis)
    return legalize_for_shader(schedule);
  return schedule;
}

}  // namespace cellwise::passes
