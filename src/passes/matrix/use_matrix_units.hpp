#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Has matrix units run the loops that find_products finds, 64 iterations at a time, while the next
/// factors are on their way to shared memory. The rest of the cell's code stays as it is, since
/// tile_grid has given each thread the cells whose sums end in its registers.
ir::Function use_matrix_units(const ir::Function& program, const Schedule& schedule,
                              const Assumptions& assumed, const ir::Target& target);

}  // namespace cellwise::passes
