#pragma once

#include "passes/model/cost_model.hpp"

namespace cellwise::passes {

/// The schedules that work groups of threads allow. thread_model.cpp estimates their times.
class ThreadSchedules : public CostModel {
 public:
  using CostModel::CostModel;

  std::vector<Schedule> candidates() const override;
  Schedule legalize(Schedule schedule) const override;

 private:
  std::vector<int> unrollings() const;
  /// A variant that serves many sizes must not stay as small as the first of them.
  int threads_along(int axis, int block, int wish) const;
  void add_in_groups(Schedule schedule, std::initializer_list<int> widths, int threads,
                     std::vector<Schedule>& found) const;
  void add_blocks(std::vector<Schedule>& found) const;
  void add_staged_tiles(std::vector<Schedule>& found) const;
  void add_split_reductions(std::vector<Schedule>& found) const;
};

}  // namespace cellwise::passes
