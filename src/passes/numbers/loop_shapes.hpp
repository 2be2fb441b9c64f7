#pragma once

// Finds the increments and exit tests of each loop's variables. It looks only at the code's
// structure, and not at ranges.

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

/// The relations between Numbers that hold when a condition has this outcome.
std::vector<Relation> implied_relations(const ir::Function& function, ir::Value condition,
                                        bool outcome);

/// `variable += amount` or `variable -= amount`.
struct Step {
  ir::Value sum;
  ir::Value amount;
  bool subtracts = false;
  /// The innermost loop around it.
  ir::Value loop;
  /// It runs in every iteration of that loop.
  bool is_unconditional = false;
};

/// An exit test. An iteration completes only if `variable op bound` holds, or for a lower bound
/// `bound op variable`.
struct Guard {
  /// Lt, Le or Ne.
  ir::Op op = ir::Op::Lt;
  ir::Value bound;
  bool is_upper = true;
  /// It tests the value that the variable had at the start of the iteration.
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
  /// How the loop changes each Number variable that it assigns to.
  std::map<int, Changes> variables;
};

std::map<ir::Value, LoopShape> find_loop_shapes(const ir::Function& function);

}  // namespace cellwise::passes::numbers
