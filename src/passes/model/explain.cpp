#include "passes/model/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "passes/memory/shuffle_accesses.hpp"
#include "passes/model/cost_model.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

bool is_short(Profile::Stride stride) {
  return stride && *stride != 0 && *stride >= -kMaxShortStride && *stride <= kMaxShortStride;
}

/// Whether some load's address is far from that of the next cell along x, and `also` holds for it.
bool loads_apart(const Profile& profile, const auto& also) {
  return std::ranges::any_of(profile.work, [&](const Profile::Work& work) {
    const Profile::Stride along_x = work.access.strides[0];
    return work.kind == Profile::Work::Kind::Load && !is_short(along_x) && along_x != 0 &&
           also(work.access);
  });
}

bool reads_own_rows(const Profile& profile) {
  return loads_apart(profile,
                     [](const Profile::Access& access) { return is_short(access.along_loop); });
}

bool is_scattered(const Profile& profile) {
  return loads_apart(profile, [](const Profile::Access& access) {
    return !is_short(access.along_loop) && !(access.strides[0] && access.strides[1] == 1);
  });
}

/// The cost of the work that a block repeats although its neighbours along an axis do it too, as a
/// share of all that it does.
double repeated_share(const Profile& profile, const Schedule& schedule, int axis) {
  if (profile.extent[axis] <= schedule.block[axis]) return 0;
  double repeated = 0;
  double all = 1;
  for (const Profile::Work& work : profile.work) {
    const double cost = work.weight * distinct_values(work, tile_of(schedule.block)) *
                        profile.loops[work.loop].times;
    all += cost;
    if (!work.varies[axis] && work.kind == Profile::Work::Kind::Arithmetic) repeated += cost;
  }
  return repeated / all;
}

std::string describe_blocks(const Schedule& schedule, const Function& program,
                            const Target& target) {
  const int width = schedule.block[0];
  std::string block = fmt::format("{} x {}", width, schedule.block[1]);
  if (schedule.block[2] > 1) block += fmt::format(" x {}", schedule.block[2]);
  const Extent3 cells = program.group.cells;
  if (target.has_vectors()) {
    const char* lanes = schedule.lane_axis == 0   ? "cells along x"
                        : schedule.lane_axis == 1 ? "cells along y"
                                                  : "iterations of the sum";
    return fmt::format(
        "Blocks of {} cells are computed together, in vectors of {} lanes that hold {}.\n"
        "A core takes {} x {} cells at a time.\n",
        block, target.vector_lanes, lanes, cells[0], cells[1]);
  }
  if (kMayBeCuda && schedule.matrix_axis > 0) {
    return fmt::format(
        "Matrix units add up the products, for {} cells along x and {} along {} at a time.\n",
        cells[0], cells[schedule.matrix_axis], "xyz"[schedule.matrix_axis]);
  }
  if (target.draws()) {
    return fmt::format(
        "Each fragment computes the cells of one texel, {} at a time, in {} draw{}.\n",
        std::gcd(width, cells[0]), program.body.size(), program.body.size() > 1 ? "s" : "");
  }
  return fmt::format("Each thread computes {} cells, and a group of {} threads computes {} x {}.\n",
                     block, program.group.threads[0], cells[0], cells[1]);
}

std::string describe_choices(const Schedule& schedule, const Profile& profile,
                             const Function& program, const Target& target) {
  const bool has_lanes = target.has_vectors();
  std::string text;
  if (program.group.row_length != 0) {
    text +=
        fmt::format("The kernel divides its index by {0}, so the grid is taken as rows of {0}.\n",
                    program.group.row_length);
  }
  text += describe_blocks(schedule, program, target);
  if (schedule.matrix_axis > 0) return text;
  if (schedule.parts > 1 && program.writes_parameters()) {
    text += fmt::format("Sums, and loops that store side by side, are split among {} lanes.\n",
                        schedule.parts);
  } else if (schedule.parts > 1) {
    text += fmt::format("Each long sum is split among {} {}, because {}.\n", schedule.parts,
                        has_lanes ? "lanes" : "threads",
                        reads_own_rows(profile) ? "it reads memory in order and the grid does not"
                                                : "the grid alone would leave them idle");
  }
  if (schedule.stage > 0 && has_lanes) {
    text += "What every row loads in the loop is packed into a panel that stays in the cache.\n";
  } else if (schedule.stage > 0) {
    text += fmt::format(
        "What a row or a column loads in the loop is staged in shared memory, {} iterations at a "
        "time, "
        "while the next {} are fetched.\n",
        schedule.stage, schedule.stage);
  }
  if (schedule.block[1] > 1 && std::ranges::any_of(profile.work, [](const Profile::Work& work) {
        return work.spread[1] > 1;
      }))
    text += "The rows of a block share their loads.\n";
  if (std::ranges::any_of(program.buffers, [](const Buffer& buffer) { return buffer.width > 1; })) {
    text += "Aligned neighbours are loaded or stored four at a time.\n";
  }
  if (schedule.unroll > 1 && profile.loops.size() > 1)
    text += fmt::format("Inner loops run {} iterations at a time.\n", schedule.unroll);
  return text;
}

std::string describe_obstacles(const Schedule& schedule, const Profile& profile,
                               const Function& program) {
  std::string text;
  const auto note = [&](bool applies, std::string_view obstacle) {
    if (applies) text += fmt::format("In the way: {}.\n", obstacle);
  };
  note(profile.loops_diverge(),
       "cells leave a loop at different times, so each waits for its slowest neighbour");
  note(profile.branches_diverge,
       "neighbouring cells take different sides of a large branch, so both may run");
  note(is_scattered(profile) && schedule.stage == 0,
       "neighbouring cells read addresses that are far apart or depend on data, so each is fetched "
       "by itself");
  note(reads_own_rows(profile) && schedule.parts == 1 && schedule.stage == 0 &&
           !profile.has_reduction(),
       program.math == MathMode::Strict
           ? "each cell reads its own row, and strict arithmetic keeps its sum from being split"
           : "each cell reads its own row, in a loop that does more than add or take a minimum or "
             "maximum, so it cannot be split");
  for (int axis = 0; axis < 3; ++axis) {
    constexpr double kWorthMentioning = 0.25;
    const double share = repeated_share(profile, schedule, axis);
    note(share >= kWorthMentioning,
         fmt::format("{:.0f}% of the work is the same along {}, and each block does it again",
                     100 * share, "xyz"[axis]));
  }
  note(std::ranges::any_of(profile.loops,
                           [&](const Profile::Loop& loop) {
                             return loop.is_uneven != std::array<bool, 3>{} &&
                                    loop.iterations >= 64 &&
                                    profile.shared_loads(0) * profile.shared_loads(1) == 0;
                           }),
       "a loop grows with the cell's coordinate, and each cell runs all of its own");
  note(profile.local_numbers > 0,
       "a local array is indexed at run time, so it lives in memory rather than in registers");
  return text;
}

}  // namespace

std::string explain(const Schedule& schedule, const Profile& profile, const Function& program,
                    const Target& target, bool has_interior) {
  return describe_choices(schedule, profile, program, target) +
         (has_interior
              ? "Blocks away from the edges skip the clamps, edge tests and bounds checks.\n"
              : "") +
         (schedule.matrix_axis > 0 ? "" : describe_obstacles(schedule, profile, program));
}

}  // namespace cellwise::passes
