#pragma once

#include "ir/rewriter.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// Turns a cell function into a scheduled program: deals the grid out in groups and blocks, wraps
/// the function in a Cells instruction, and stores what it yielded.
///
/// A block may overhang the grid. Lanes beyond the edge are masked off. Copies and threads repeat
/// the last cell and store nothing, so that they stay together and all reach every barrier.
ir::Function tile_grid(const ir::Function& function, const Schedule& schedule,
                       const Assumptions& assumed, const ir::Target& target);

/// The coordinate of the first cell of the work group.
ir::Expr group_origin(ir::Builder& builder, int axis);

/// Appends a Cells instruction, and continues in its body until `close`.
void open_cells(ir::Builder& builder, std::vector<ir::Value> origin, const ir::BlockShape& shape);

/// Each cell begins with the variables of the cell function at zero.
void zero_variables(ir::Rewriter& to);

/// Rewrites a Cells instruction as loops over the smallest useful blocks, which is slower to run
/// and quicker to compile.
void rewrite_in_turns(ir::Rewriter& to, const ir::Inst& cells, const ir::Target& target);

/// The Cells instruction that tile_grid made.
const ir::Inst& find_cells(const ir::Function& program);

}  // namespace cellwise::passes
