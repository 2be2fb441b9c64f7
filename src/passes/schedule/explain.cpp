#include "passes/schedule/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace cellwise::passes {
namespace {

using namespace ir;

std::string describe_blocks(const Schedule& schedule, const Function& program,
                            const Target& target) {
  const auto [width, height] = schedule.block;
  const Extent3 cells = program.group.cells;
  if (target.has_vectors()) {
    const char* lanes = schedule.lane_axis == 0   ? "cells along x"
                        : schedule.lane_axis == 1 ? "cells along y"
                                                  : "iterations of the sum";
    return fmt::format(
        "Blocks of {} x {} cells are computed together, in vectors of {} lanes that hold {}.\n"
        "A core takes {} x {} cells at a time.\n",
        width, height, target.vector_lanes, lanes, cells[0], cells[1]);
  }
  if (target.draws()) {
    return fmt::format(
        "Each fragment computes the cells of one texel, {} at a time, in {} draw{}.\n",
        std::gcd(width, cells[0]), program.body.size(), program.body.size() > 1 ? "s" : "");
  }
  return fmt::format(
      "Each thread computes {} x {} cells, and a group of {} threads computes {} x {}.\n", width,
      height, program.group.threads[0], cells[0], cells[1]);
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
  if (schedule.parts > 1) {
    text += fmt::format("Each long sum is split among {} {}, because {}.\n", schedule.parts,
                        has_lanes ? "lanes" : "threads",
                        profile.loads.by_iterations > 0
                            ? "it reads memory in order and the grid does not"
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
  if (profile.shares_rows && schedule.block[1] > 1)
    text += "The rows of a block share their loads.\n";
  if (std::ranges::any_of(program.buffers, [](const Buffer& buffer) { return buffer.width > 1; })) {
    text += "Aligned neighbours are loaded or stored four at a time.\n";
  }
  if (schedule.unroll > 1 && profile.loop.iterations > 0)
    text += fmt::format("Inner loops run {} iterations at a time.\n", schedule.unroll);
  return text;
}

std::string describe_obstacles(const Schedule& schedule, const Profile& profile,
                               const Function& program) {
  std::string text;
  const auto note = [&](bool applies, std::string_view obstacle) {
    if (applies) text += fmt::format("In the way: {}.\n", obstacle);
  };
  note(profile.loops_diverge,
       "cells leave a loop at different times, so each waits for its slowest neighbour");
  note(profile.branches_diverge,
       "neighbouring cells take different sides of a large branch, so both may run");
  note(profile.loads.scattered > 0 && schedule.stage == 0,
       "neighbouring cells read addresses that are far apart or depend on data, so each is fetched "
       "by itself");
  note(profile.loads.by_iterations > 0 && schedule.parts == 1 && schedule.stage == 0 &&
           !profile.loop.is_reduction,
       program.math == MathMode::Strict
           ? "each cell reads its own row, and strict arithmetic keeps its sum from being split"
           : "each cell reads its own row, in a loop that does more than add or take a minimum or "
             "maximum, so it cannot be split");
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
         describe_obstacles(schedule, profile, program);
}

}  // namespace cellwise::passes
