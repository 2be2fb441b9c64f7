#include "passes/model/thread_schedules.hpp"

#include <algorithm>
#include <bit>

#include "passes/schedule/stage_tiles.hpp"

namespace cellwise::passes {
namespace {

int threads_for(int extent, int block) {
  constexpr int kMostAlongAnAxis = 1024;
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min((extent - 1) / block + 1, kMostAlongAnAxis))));
}

}  // namespace

std::vector<Schedule> ThreadSchedules::candidates() const {
  std::vector<Schedule> found;
  add_blocks(found);
  if (profile_.shared_loads(0) + profile_.shared_loads(1) > 0) add_staged_tiles(found);
  if (profile_.has_reduction()) add_split_reductions(found);
  return found;
}

Schedule ThreadSchedules::legalize(Schedule schedule) const {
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
  return schedule.parts == 1 && schedule.lane_axis == ir::kPartAxis ? legalize(schedule) : schedule;
}

std::vector<int> ThreadSchedules::unrollings() const {
  if (profile_.loops.size() == 1 || target_.emulates_threads) return {1};
  return {1, 4, 16};
}

int ThreadSchedules::threads_along(int axis, int block, int wish) const {
  const bool is_fixed = assumed_.ranges[ir::slot::kEnd + axis].is_point();
  const int needed = threads_for(profile_.extent[axis], block);
  return std::min(wish,
                  is_fixed || axis > 0 ? needed : std::max(needed, 2 * target_.subgroup_size));
}

void ThreadSchedules::add_in_groups(Schedule schedule, std::initializer_list<int> widths,
                                    int threads, std::vector<Schedule>& found) const {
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

void ThreadSchedules::add_blocks(std::vector<Schedule>& found) const {
  constexpr int kGroupThreads = 256;
  std::vector<std::pair<int, int>> widths_and_runs{{1, 1}, {2, 1}, {4, 1}, {4, kQuad}, {8, kQuad}};
  if (profile_.extent[0] <= kMaxCopies) widths_and_runs.emplace_back(profile_.extent[0], 1);
  for (const int depth : sizes_along(2, {4, 8, 16})) {
    for (const int rows : sizes_along(1, {2, 4, 8})) {
      for (const auto& [width, run] : widths_and_runs) {
        const Schedule schedule{.block = {width, rows, depth}, .run = run};
        add_in_groups(schedule, {8, 32, kGroupThreads}, kGroupThreads, found);
        for (const int threads : {kGroupThreads / 2, kGroupThreads / 4})
          add_in_groups(schedule, {rows * depth > 1 ? 32 : threads}, threads, found);
      }
    }
  }
}

void ThreadSchedules::add_staged_tiles(std::vector<Schedule>& found) const {
  const std::vector<int> depths =
      target_.emulates_threads ? std::vector{kQuad} : std::vector{16, 32};
  for (const int rows : {4, 8}) {
    for (const int width : {4, 8, 16}) {
      for (const int threads : {64, 128, 256}) {
        for (const int depth : depths) {
          add_in_groups({.block = {width, rows, 1}, .run = kQuad, .stage = depth}, {8, 16}, threads,
                        found);
        }
      }
    }
  }
}

void ThreadSchedules::add_split_reductions(std::vector<Schedule>& found) const {
  constexpr int kGroupThreads = 256;
  for (int parts = 4; parts <= target_.max_group_threads; parts *= 2) {
    const int others = std::max(kGroupThreads / parts, 1);
    for (const int run : {1, kQuad}) {
      for (const int rows : sizes_along(1, {4})) {
        for (const int width : sizes_along(0, {4})) {
          add_in_groups(
              {.block = {width, rows, 1}, .run = run, .lane_axis = ir::kPartAxis, .parts = parts},
              {others}, others, found);
        }
      }
      // Where it is the cells that lie side by side in memory, successive threads take cells.
      const int across = target_.subgroup_size / run;
      add_in_groups({.block = {run, 1, 1}, .run = run, .parts = parts}, {across},
                    std::max(others, across), found);
    }
  }
}

}  // namespace cellwise::passes
