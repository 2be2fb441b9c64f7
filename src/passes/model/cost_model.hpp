#pragma once

#include <memory>
#include <vector>

#include "ir/target.hpp"
#include "passes/model/traffic.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Knows the schedules that one kind of parallelism allows, and how long each would take.
class CostModel {
 public:
  CostModel(const Profile& profile, const Assumptions& assumed, const ir::Target& target)
      : profile_(profile), assumed_(assumed), target_(target) {}
  virtual ~CostModel() = default;

  /// They need not be legal, nor distinct.
  virtual std::vector<Schedule> candidates() const = 0;
  /// The nearest schedule that the passes and the target can carry out.
  virtual Schedule legalize(Schedule wish) const = 0;
  /// For a typical launch under a legal schedule. It is infinite for code too long to compile.
  virtual double seconds(const Schedule& schedule) const = 0;

 protected:
  /// The block sizes worth trying along an axis: these, and all of it where it is short.
  std::vector<int> sizes_along(int axis, std::initializer_list<int> usual) const;
  /// How often a thread or a vector runs the body of a loop for one block.
  double times_run(int loop, const Schedule& schedule, const Tile& together) const;
  /// Whether each cell of a block would get its own copy of a loop, because even_out_loops does
  /// not take one that has been split. Such a block shares nothing, and is slow to compile.
  bool separates_cells(const Schedule& schedule) const;
  /// How many iterations of a loop unroll_inner_loops puts into one.
  int unrolled(int loop, const Schedule& schedule) const;

  const Profile& profile_;
  const Assumptions& assumed_;
  const ir::Target& target_;
};

/// For cores with vectors, for work groups of threads, and for fragments.
std::unique_ptr<CostModel> vector_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target);
std::unique_ptr<CostModel> thread_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target);
std::unique_ptr<CostModel> fragment_model(const Profile& profile, const Assumptions& assumed,
                                          const ir::Target& target);
/// For threads, where the profile has work for matrix units. It adds the schedules that use those.
std::unique_ptr<CostModel> matrix_model(const Profile& profile, const Assumptions& assumed,
                                        const ir::Target& target);

/// The most cells that a block has along an axis, other than as lanes.
inline constexpr int kMaxCopies = 32;

/// The greatest power of two from `least` to `most` that does not exceed `wish`, if there is one.
int power_of_two(double wish, int least, int most);

inline Tile tile_of(const std::array<int, 3>& sizes) {
  return {1.0 * sizes[0], 1.0 * sizes[1], 1.0 * sizes[2]};
}

}  // namespace cellwise::passes
