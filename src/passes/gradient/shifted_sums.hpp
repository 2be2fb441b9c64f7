#pragma once

// A sum of exp(term - shift) changes with the shift as minus the sum itself. Every log-sum-exp has
// that form, and knowing it saves running the loop again for the shift's cotangent.

#include <optional>
#include <span>

#include "passes/analysis/reductions.hpp"

namespace cellwise::passes::gradient {

/// The Sub of a loop's sum that has this form, starts from zero and is the only use of its terms.
/// `before` are the statements ahead of the loop in its block.
std::optional<ir::Value> find_shift(const ir::Function& cell, std::span<const ir::Value> before,
                                    ir::Value loop, int variable, const Accumulation& sum);

}  // namespace cellwise::passes::gradient
