#pragma once

#include <memory>
#include <vector>

#include "passes/model/cost_model.hpp"

namespace cellwise::passes {

/// Lists the schedules that the target allows, estimates the time of each, and takes the least.
class Scheduler {
 public:
  struct Choice {
    Schedule schedule;
    double seconds = 0;
  };

  Scheduler(const Profile& profile, const Assumptions& assumed, const ir::Target& target);

  Choice choose() const;
  /// The nearest schedule that the passes and the target can carry out.
  Choice legalize(const Schedule& wish) const;
  /// Other schedules that a tuner might time: those one step away, and the next best estimates.
  std::vector<Schedule> alternatives(const Schedule& schedule) const;

 private:
  std::vector<Choice> ranked_candidates() const;
  std::vector<Schedule> neighbours(const Schedule& schedule) const;

  bool has_loops_;
  /// On a CPU, the size of a work group follows from the rest.
  bool refines_;
  std::unique_ptr<CostModel> model_;
};

}  // namespace cellwise::passes
