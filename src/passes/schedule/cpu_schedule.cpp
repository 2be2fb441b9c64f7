#include <algorithm>
#include <bit>
#include <cmath>

#include "passes/schedule/choose_schedule.hpp"

namespace cellwise::passes {
namespace {

/// Vector instructions in one group: enough to outweigh handing it to another core.
constexpr double kGroupCost = 50'000;
/// About the most instructions that a block should come to.
constexpr double kBlockSize = 640;
constexpr int kMaxLanes = 256;
/// What one block's local arrays may take of a thread's stack.
constexpr int kMaxLocalNumbersInBlock = 1 << 16;
/// A very long kernel is compiled with little effort, and most of its values then lie on the stack.
constexpr int kMaxSpilledNumbers = 1 << 19;

int blocks_in(int extent, int block) { return (extent - 1) / block + 1; }

}  // namespace

Schedule Scheduler::for_cpu() const {
  if (is_product()) return cpu_panels();
  Schedule schedule = cpu_block();
  const double block_cost =
      (profile_.cost + 8) * schedule.block[0] * schedule.block[1] / target_.vector_lanes;
  const double blocks = kGroupCost / block_cost;
  // By the largest grid, since a variant may serve many sizes.
  const auto fit = [&](int axis, double wish) {
    const ir::Interval grid = assumed_.coordinates(axis);
    const int most = blocks_in(static_cast<int>(grid.high - grid.low) + 1, schedule.block[axis]);
    return wish >= most ? most : power_of_two(wish, 1, most);
  };
  // A transposition goes square by square, so that it uses both arrays' pages while they are at
  // hand.
  schedule.group[0] = fit(0, profile_.loads.transposed > 0 ? std::sqrt(blocks) : blocks);
  const int across = std::min(schedule.group[0], blocks_in(profile_.extent[0], schedule.block[0]));
  schedule.group[1] = fit(1, blocks / across);
  return schedule;
}

Schedule Scheduler::cpu_block() const {
  const int lanes = target_.vector_lanes;
  const auto [width, height, depth] = profile_.extent;
  const Profile::Loads& loads = profile_.loads;
  const Profile::Loop& loop = profile_.loop;
  if (profile_.size * lanes > kMaxSpilledNumbers) {
    return {.block = {power_of_two(1.0 * kMaxSpilledNumbers / static_cast<double>(profile_.size), 1,
                                   lanes),
                      1}};
  }
  // How many vectors of cells can keep their running values in registers.
  const double room = target_.vector_registers / (2.0 * std::max(loop.carried, 1));

  const bool lanes_would_idle = 1.0 * width * height < lanes;
  if (loop.is_reduction && loop.iterations >= 2 * lanes &&
      (loads.by_iterations > loads.contiguous || lanes_would_idle)) {
    // One stream is the easiest on memory, unless what the rows share is too long to stay at hand.
    const bool shares =
        loads.shared > 0 && (loop.iterations > 8192 || loop.iterations < 16 * lanes);
    const int rows = shares ? power_of_two(std::min<double>(room / 2, width), 1, 4) : 1;
    const int vectors =
        power_of_two(std::min(room / rows, loop.iterations / (4 * lanes)), 1, shares ? 2 : 4);
    return {.block = {rows, 1}, .lane_axis = ir::kPartAxis, .parts = lanes * vectors};
  }
  if (width <= lanes / 4 && height > width) {
    return {.block = {profile_.size * width <= 1000 ? width : 1, lanes}, .lane_axis = 1};
  }
  if (loads.transposed > 0 && profile_.size <= 100 && width >= lanes && height >= lanes) {
    return {.block = {lanes, lanes}};
  }

  if (loads.by_iterations > loads.contiguous && loop.iterations >= lanes && loop.size <= 64 &&
      width >= lanes) {
    // A square of lanes and iterations is loaded along the iterations, and transposed.
    return {.block = {lanes, 1}, .unroll = lanes};
  }

  // Several vectors at once hide the latency of each, and share their scalar work.
  const auto size = static_cast<double>(profile_.size + 1);
  double vectors = std::min(kBlockSize / size, 4.0);
  if (loop.iterations > 0) {
    const bool wide =
        loop.walks_down || (loop.same_along_row && loop.iterations * loop.size > size * 8);
    vectors = std::min({room, 2 * kBlockSize / size, wide ? 16.0 : 4.0});
  }
  if (profile_.branches_diverge) vectors = std::min(vectors, 2.0);
  const bool worth_sharing = profile_.cost * profile_.cells() >= kGroupCost * lanes;
  vectors = std::min({vectors, 1.0 * width / lanes,
                      profile_.cells() / (worth_sharing ? target_.cores : 1) / lanes});

  const bool in_rows = profile_.shares_rows && loads.contiguous >= 8 && !profile_.loops_diverge &&
                       !profile_.branches_diverge;
  const int rows = in_rows ? power_of_two(std::min(2 * kBlockSize / size, height / 4.0), 1, 4) : 1;
  return {.block = {lanes * power_of_two(vectors / rows, 1, 16), rows}};
}

Schedule Scheduler::cpu_panels() const {
  const int lanes = target_.vector_lanes;
  const Profile::Loop& loop = profile_.loop;
  const int spare = target_.vector_registers / 4 + (loop.compares ? 4 : 0);
  const int sums = std::max((target_.vector_registers - spare) / std::max(loop.carried, 1), 1);
  // A panel may fill half of the core's own cache.
  const double cached =
      0.5 * target_.core_cache_bytes / (4 * lanes * loop.iterations * loop.shared_loads[0]);
  const int vectors = power_of_two(
      std::min({sums / 4.0, std::max(cached, 2.0), 1.0 * profile_.extent[0] / lanes}), 1, 4);
  const int rows = std::min({sums / vectors, 12, profile_.extent[1]});

  // Each group packs its own panel, so rows are divided only to keep every core busy.
  const int panels = blocks_in(profile_.extent[0], vectors * lanes) * profile_.extent[2];
  const int blocks = blocks_in(profile_.extent[1], rows);
  const bool worth_sharing = profile_.cost * profile_.cells() >= 2 * kGroupCost * lanes;
  const int pieces = worth_sharing ? blocks_in(4 * target_.cores, panels) : 1;
  return {.block = {vectors * lanes, rows},
          .group = {1, std::max(blocks_in(blocks, pieces), 8)},
          .stage = 1};
}

Schedule Scheduler::legalize_for_cpu(Schedule schedule) const {
  schedule.run = 1;
  schedule.unroll = std::clamp(schedule.unroll, 1, 16);
  int room = std::max(kMaxLocalNumbersInBlock / std::max(profile_.local_numbers, 1), 1);
  schedule.parts =
      profile_.loop.is_reduction ? power_of_two(schedule.parts, 1, std::min(room, kMaxLanes)) : 1;
  room /= schedule.parts;
  if (schedule.parts > 1) {
    schedule.lane_axis = ir::kPartAxis;
  } else if (schedule.lane_axis == ir::kPartAxis) {
    schedule.lane_axis = 0;
  }
  for (const int axis : {0, 1}) {
    int& block = schedule.block[axis];
    block = axis == schedule.lane_axis ? power_of_two(block, 1, std::min(room, kMaxLanes))
                                       : std::clamp(block, 1, std::min(room, 16));
    room = std::max(room / block, 1);
    schedule.group[axis] = std::clamp(schedule.group[axis], 1, 1 << 16);
  }
  const bool packs =
      schedule.stage > 0 && schedule.lane_axis == 0 && profile_.loop.shared_loads[0] > 0;
  schedule.stage = packs ? 1 : 0;
  if (packs) schedule.group[0] = 1;
  return schedule;
}

}  // namespace cellwise::passes
