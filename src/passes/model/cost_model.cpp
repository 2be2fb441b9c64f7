#include "passes/model/cost_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

namespace cellwise::passes {

std::vector<int> CostModel::sizes_along(int axis, std::initializer_list<int> usual) const {
  std::vector<int> sizes{1};
  if (!profile_.shares_along(axis)) return sizes;
  const int extent = profile_.extent[axis];
  std::ranges::copy_if(usual, std::back_inserter(sizes), [&](int size) { return size < extent; });
  if (extent <= kMaxCopies) sizes.push_back(extent);
  return sizes;
}

double CostModel::times_run(int loop, const Schedule& schedule, const Tile& together) const {
  // Each doubling of the cells that must wait for each other adds this share of iterations.
  constexpr double kDivergence = 0.04;
  // A predicated iteration costs as much as this many plain ones.
  constexpr double kPredicated = 2;
  double times = 1;
  for (; loop != 0; loop = profile_.loops[loop].parent) {
    const Profile::Loop& each = profile_.loops[loop];
    double iterations = each.iterations;
    const bool is_dealt_out = each.is_reduction && schedule.parts > 1;
    if (is_dealt_out) iterations = std::ceil(iterations / schedule.parts);
    for (int axis = 0; axis < 3; ++axis) {
      if (each.diverges[axis]) iterations *= 1 + kDivergence * std::log2(together[axis]);
      if (each.is_uneven[axis] && !is_dealt_out) {
        iterations += std::min(together[axis] - 1, each.iterations) * (kPredicated - 0.5);
      }
    }
    times *= iterations;
  }
  return times;
}

bool CostModel::separates_cells(const Schedule& schedule) const {
  return schedule.parts > 1 && std::ranges::any_of(profile_.loops, [&](const Profile::Loop& loop) {
           const auto is_apart = [&](int axis) {
             return loop.is_uneven[axis] && schedule.block[axis] > 1;
           };
           return loop.is_reduction && (is_apart(0) || is_apart(1) || is_apart(2));
         });
}

int CostModel::unrolled(int loop, const Schedule& schedule) const {
  constexpr int kMaxUnrolledSize = 1200;
  const Profile::Loop& each = profile_.loops[loop];
  const bool fits = each.size * schedule.unroll <= kMaxUnrolledSize;
  return loop != 0 && each.is_innermost && fits ? schedule.unroll : 1;
}

int power_of_two(double wish, int least, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max<double>(std::min<double>(wish, most), least))));
}

}  // namespace cellwise::passes
