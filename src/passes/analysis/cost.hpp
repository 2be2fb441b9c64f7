#pragma once

#include <functional>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Roughly how many simple machine instructions one instruction becomes.
int cost_of(const ir::Inst& inst);

/// The cost of a block with each loop counted once.
std::int64_t code_size(const ir::Function& function, const ir::Block& block);

/// The range of each Int in a typical launch.
ir::ValueMap<ir::Interval> typical_ranges(const ir::Function& function, const Assumptions& assumed);

/// How many iterations a loop probably runs.
double typical_iterations(const ir::Inst& loop, const ir::ValueMap<ir::Interval>& typical);

/// The cost of running a block once.
double running_cost(const ir::Function& function, const ir::Block& block,
                    const ir::ValueMap<ir::Interval>& typical,
                    const std::function<int(const ir::Inst&)>& price = cost_of);

}  // namespace cellwise::passes
