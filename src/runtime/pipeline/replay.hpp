#pragma once

#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {

/// Has a replay let go of each array after the last step that reads it, so that the pool can hand
/// its buffer to the next. What an iteration reads from outside lives until the loop ends.
void mark_last_uses(Recording& recording);

/// Queues the steps, on the arrays among the arguments, with the values of the varying operands.
/// Gives nothing if a loop goes on past the iterations that were recorded. With `pools_faults`,
/// each result holds the faults of all steps, and not only of those that it is computed from.
std::optional<Arrays> replay(const Recording& recording, int slots, const Arrays& parameters,
                             std::span<const Argument> values, bool pools_faults);

}  // namespace cellwise::runtime
