// The cost model of fragment shaders, whose only choice is how many cells of a texel to compute
// together.

#include <algorithm>
#include <limits>

#include "passes/model/cost_model.hpp"

namespace cellwise::passes {
namespace {
namespace fragments {

constexpr double kInstructionsPerSecond = 2e12;
constexpr double kBytesPerSecond = 3e11;
constexpr double kDrawSeconds = 2e-5;
/// Fewer fragments than this leave part of the GPU idle.
constexpr double kBusyFragments = 1 << 14;
/// In instructions.
constexpr double kFetchCost = 8;
constexpr double kIterationOverhead = 4;
/// Longer code than this, for one block, is slow to compile.
constexpr double kMaxBlockSize = 1600;

class Model final : public CostModel {
 public:
  using CostModel::CostModel;

  std::vector<Schedule> candidates() const override {
    std::vector<Schedule> found{{}};
    if (profile_.loops_diverge() || profile_.local_numbers > 0) return found;
    found.push_back({.block = {kQuad, 1, 1}});
    // Four iterations along a row read one texel between them.
    if (target_.texel_words == kQuad) found.push_back({.block = {kQuad, 1, 1}, .unroll = kQuad});
    return found;
  }

  Schedule legalize(Schedule wish) const override {
    constexpr int kMaxUnroll = 16;
    return {.block = {power_of_two(wish.block[0], 1, kQuad), 1, 1},
            .unroll = std::clamp(wish.unroll, 1, kMaxUnroll),
            .may_split = wish.may_split};
  }

  double seconds(const Schedule& schedule) const override {
    const Tile block = tile_of(schedule.block);
    double instructions = kIterationOverhead;
    double size = 0;
    for (const Profile::Work& work : profile_.work) {
      if (work.kind == Profile::Work::Kind::Carried) continue;
      const int unroll = unrolled(work.loop, schedule);
      double each = work.weight * distinct_values(work, block);
      size += each * unroll;
      if (work.kind == Profile::Work::Kind::Load) {
        const int run = work.access.strides[0] == 1   ? schedule.block[0]
                        : work.access.along_loop == 1 ? unroll
                                                      : 1;
        each *= kFetchCost / std::min(run, target_.texel_words);
      }
      instructions += each * profile_.loops[work.loop].times;
    }
    if (size > kMaxBlockSize && schedule.block[0] > 1)
      return std::numeric_limits<double>::infinity();
    const double cells = std::max(profile_.cells(), kBusyFragments * target_.texel_words);
    const double bytes =
        footprint(profile_, tile_of(profile_.extent), 0) + profile_.cells() * profile_.output_bytes;
    return kDrawSeconds + overlapped({instructions * cells / block[0] / kInstructionsPerSecond,
                                      bytes / kBytesPerSecond});
  }
};

}  // namespace fragments
}  // namespace

std::unique_ptr<CostModel> fragment_model(const Profile& profile, const Assumptions& assumed,
                                          const ir::Target& target) {
  return std::make_unique<fragments::Model>(profile, assumed, target);
}

}  // namespace cellwise::passes
