#pragma once

// The cost model. Each target has a few families of schedules, one for each thing that limits a
// kernel's speed, and sizes the one that fits by its registers, lanes and cores.

#include <vector>

#include "ir/target.hpp"
#include "passes/analysis/profile.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

class Scheduler {
 public:
  Scheduler(const Profile& profile, const Assumptions& assumed, const ir::Target& target)
      : profile_(profile), assumed_(assumed), target_(target) {}

  Schedule choose() const {
    return legalize(has_vectors() ? for_cpu() : draws() ? for_fragments() : for_shader());
  }

  /// The nearest schedule that the passes and the target can carry out.
  Schedule legalize(const Schedule& wish) const {
    if (draws()) return legalize_for_fragments(wish);
    return has_vectors() ? legalize_for_cpu(wish) : legalize_for_shader(wish);
  }

  /// Legal schedules one step away, for a tuner.
  std::vector<Schedule> neighbours(const Schedule& schedule) const;

 private:
  bool has_vectors() const { return target_.has_vectors(); }
  bool draws() const { return target_.draws(); }
  /// Whether rows and columns both share loads in the main loop, as in a product of matrices.
  bool is_product() const;

  Schedule for_cpu() const;
  Schedule cpu_block() const;
  Schedule cpu_panels() const;
  Schedule legalize_for_cpu(Schedule schedule) const;

  Schedule for_shader() const;
  Schedule shader_tiles() const;
  Schedule shader_parts() const;
  Schedule shader_block() const;
  bool rows_are_aligned() const;
  Schedule legalize_for_shader(Schedule schedule) const;

  Schedule for_fragments() const;
  static Schedule legalize_for_fragments(const Schedule& wish);

  const Profile& profile_;
  const Assumptions& assumed_;
  const ir::Target& target_;
};

/// The greatest power of two from `least` to `most` that does not exceed `wish`, if there is one.
int power_of_two(double wish, int least, int most);

}  // namespace cellwise::passes
