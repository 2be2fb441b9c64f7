#pragma once

// Runs the iterations of a loop in reverse, in memory that does not grow with their number. A stack
// in local arrays holds the state at some iterations, and the others are computed again from there.

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/expr.hpp"

namespace cellwise::passes::gradient {

using Iteration = std::function<void(ir::Value index)>;

/// `state` lists the variables that pass from one iteration to the next, which must hold what they
/// did before the first. They are right again each time that `undo` is called. `count` is never
/// above `most`.
void reverse_iterations(ir::Builder& to, const std::vector<int>& state, ir::Value count,
                        std::int64_t most, const Iteration& advance, const Iteration& undo);

/// The same from the first iteration to the last, where their order does not matter. That needs no
/// checkpoints. The state has no arrays.
void undo_in_order(ir::Builder& to, const std::vector<int>& state, ir::Value count,
                   const Iteration& advance, const Iteration& undo);

/// Copies `length` elements between local arrays.
void copy_elements(ir::Builder& to, int from, ir::Value from_first, int target,
                   ir::Value target_first, int length);

}  // namespace cellwise::passes::gradient
