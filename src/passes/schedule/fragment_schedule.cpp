#include <algorithm>

#include "passes/schedule/choose_schedule.hpp"

namespace cellwise::passes {
namespace {

/// The cells of a larger kernel are computed in turn, to save compile time.
constexpr int kMostCopiedSize = 400;

}  // namespace

Schedule Scheduler::for_fragments() const {
  const Profile::Loop& loop = profile_.loop;
  const bool together =
      profile_.size <= kMostCopiedSize && !profile_.loops_diverge && profile_.local_numbers == 0;
  // Four iterations along a row read one texel between them.
  const bool reads_quads =
      together && target_.texel_words == kQuad && loop.iterations >= 16 && loop.size <= 32;
  return {.block = {together ? kQuad : 1, 1}, .unroll = reads_quads ? kQuad : 1};
}

Schedule Scheduler::legalize_for_fragments(const Schedule& wish) {
  return {.block = {power_of_two(wish.block[0], 1, kQuad), 1},
          .unroll = std::clamp(wish.unroll, 1, 16)};
}

}  // namespace cellwise::passes
