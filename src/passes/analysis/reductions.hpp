#pragma once

#include <map>
#include <optional>

#include "passes/analysis/liveness.hpp"

namespace cellwise::passes {

/// For each variable that a loop accumulates, the operation that joins partial results.
using Accumulators = std::map<int, ir::Op>;

/// Gives them if the iterations of a For may run in any order: it never breaks, and all that passes
/// from one iteration to the next is a sum, a minimum or a maximum that nothing else reads.
std::optional<Accumulators> find_accumulators(const ir::Function& function,
                                              const Liveness& liveness, ir::Value loop);

}  // namespace cellwise::passes
