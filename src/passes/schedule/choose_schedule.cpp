#include "passes/schedule/choose_schedule.hpp"

#include <algorithm>
#include <bit>

namespace cellwise::passes {

int power_of_two(double wish, int least, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max<double>(std::min<double>(wish, most), least))));
}

bool Scheduler::is_product() const {
  const Profile::Loop& loop = profile_.loop;
  return loop.shared_loads[0] > 0 && loop.shared_loads[1] > 0 && loop.iterations >= 16 &&
         profile_.extent[0] >= 8 && profile_.extent[1] >= 8 && !profile_.loops_diverge &&
         profile_.local_numbers == 0;
}

std::vector<Schedule> Scheduler::neighbours(const Schedule& schedule) const {
  std::vector<Schedule> found;
  const auto consider = [&](const Schedule& wish) {
    const Schedule legal = legalize(wish);
    if (legal != schedule && std::ranges::count(found, legal) == 0) found.push_back(legal);
  };
  Schedule changed = schedule;
  for (int* field : {changed.block.data(), &changed.block[1], changed.group.data(),
                     &changed.group[1], &changed.parts, &changed.stage, &changed.unroll}) {
    const int original = *field;
    if (field == &changed.unroll && profile_.loop.iterations == 0) continue;
    for (const int value : {original / 2, original * 2}) {
      *field = value;
      consider(changed);
    }
    *field = original;
  }
  changed.run = schedule.run == 1 ? 4 : 1;
  consider(changed);
  return found;
}

}  // namespace cellwise::passes
