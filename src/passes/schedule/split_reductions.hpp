#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Deals the iterations of each outermost sum out among the schedule's parts, which take turns, and
/// then joins their results: across lanes on the CPU, and by exchanges or shared memory on a GPU.
/// Lanes also share a loop that stores, where a test before it shows its iterations to be apart.
/// Threads also share one that only contributes to accumulators.
ir::Function split_reductions(const ir::Function& program, const Schedule& schedule,
                              const ir::Target& target);

}  // namespace cellwise::passes
