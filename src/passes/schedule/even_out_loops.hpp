#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Where the count of a loop depends on the cell, as in a triangular product, the cells of a block
/// would each need a loop of their own. This runs them together: plainly for as long as all of them
/// go on, and then with predicated assignments until the last one ends. Where the schedule stages
/// tiles, all the threads of a work group stay together too.
ir::Function even_out_loops(const ir::Function& program, const Schedule& schedule,
                            const Assumptions& assumed, const ir::Target& target);

bool has_uneven_loops(const ir::Function& program);

}  // namespace cellwise::passes
