#include "passes/model/choose_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace cellwise::passes {

Scheduler::Scheduler(const Profile& profile, const Assumptions& assumed, const ir::Target& target)
    : has_loops_(profile.loops.size() > 1),
      refines_(target.has_threads() && assumed.ranges[ir::slot::kEnd].is_point()),
      model_((target.draws()                                  ? fragment_model
              : target.has_matrix_units() && profile.matrices ? matrix_model
              : target.has_threads()                          ? thread_model
                                     : vector_model)(profile, assumed, target)) {}

Scheduler::Choice Scheduler::legalize(const Schedule& wish) const {
  const Schedule legal = model_->legalize(wish);
  return {legal, model_->seconds(legal)};
}

std::vector<Scheduler::Choice> Scheduler::ranked_candidates() const {
  std::multimap<double, Schedule> by_time;
  for (const Schedule& each : model_->candidates()) {
    const auto [legal, seconds] = legalize(each);
    by_time.emplace(seconds, legal);
  }
  std::vector<Choice> ranked;
  for (const auto& [seconds, schedule] : by_time) ranked.push_back({schedule, seconds});
  return ranked;
}

Scheduler::Choice Scheduler::choose() const {
  // An estimate is too rough for a smaller gain to mean anything.
  constexpr double kWorthAStep = 0.97;
  Choice best = ranked_candidates().front();
  for (bool improved = refines_; std::exchange(improved, false);) {
    for (const Schedule& near : neighbours(best.schedule)) {
      const double seconds = model_->seconds(near);
      if (seconds >= kWorthAStep * best.seconds) continue;
      best = {near, seconds};
      improved = true;
    }
  }
  return best;
}

std::vector<Schedule> Scheduler::neighbours(const Schedule& schedule) const {
  std::vector<Schedule> found;
  const auto consider = [&](const Schedule& wish) {
    const Schedule legal = model_->legalize(wish);
    if (legal != schedule && std::ranges::count(found, legal) == 0) found.push_back(legal);
  };
  Schedule changed = schedule;
  for (int* field :
       {changed.block.data(), &changed.block[1], &changed.block[2], changed.group.data(),
        &changed.group[1], &changed.parts, &changed.stage, &changed.unroll}) {
    const int original = *field;
    if ((field == &changed.unroll && !has_loops_) || (field == &changed.block[2] && original == 1))
      continue;
    for (const int value : {original / 2, original * 2}) {
      *field = value;
      consider(changed);
    }
    *field = original;
  }
  changed.run = schedule.run == 1 ? kQuad : 1;
  consider(changed);
  return found;
}

std::vector<Schedule> Scheduler::alternatives(const Schedule& schedule) const {
  constexpr int kOtherBlocks = 6;
  std::vector<Schedule> found = neighbours(schedule);
  std::vector<Schedule> listed{schedule};
  for (const auto& [other, seconds] : ranked_candidates()) {
    const auto is_alike = [&other = other](const Schedule& each) {
      return each.block == other.block && each.lane_axis == other.lane_axis &&
             each.stage == other.stage;
    };
    if (std::isinf(seconds) || std::ssize(listed) > kOtherBlocks) break;
    if (std::ranges::any_of(listed, is_alike)) continue;
    listed.push_back(other);
    if (std::ranges::count(found, other) == 0) found.push_back(other);
  }
  return found;
}

}  // namespace cellwise::passes
