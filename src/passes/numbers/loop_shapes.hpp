#pragma once

// What the text of a loop says about its variables, whatever their values.

#include <map>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes::numbers {

/// `left op right`, where `op` is Eq, Ne, Lt or Le, unless one of them is NaN.
struct Relation {
  ir::Op op;
  ir::Value left;
  ir::Value right;
};

/// What follows for Numbers where a condition has this outcome.
std::vector<Relation> implied_relations(const ir::Function& function, ir::Value condition,
                                        bool outcome);

/// `variable += amount` or `variable -= amount`.
struct Step {
  ir::Value sum;
  ir::Value amount;
  bool subtracts = false;
  /// The innermost loop around it.
  ir::Value loop;
  /// It happens in every round of that loop.
  bool is_certain = false;
};

/// No round is completed unless `variable op bound`, or for a lower guard `bound op variable`.
struct Guard {
  /// Lt, Le or Ne.
  ir::Op op = ir::Op::Lt;
  ir::Value bound;
  bool is_upper = true;
  /// It tests the value that the round began with.
  bool precedes_steps = false;
};

struct Changes {
  /// Whether `steps` are all the assignments.
  bool only_steps = true;
  std::vector<Step> steps;
  std::vector<Guard> guards;
};

struct LoopShape {
  ir::Value outer;
  /// For each Number variable that it assigns to.
  std::map<int, Changes> variables;
};

std::map<ir::Value, LoopShape> find_loop_shapes(const ir::Function& function);

}  // namespace cellwise::passes::numbers
