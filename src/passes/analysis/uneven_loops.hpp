#pragma once

#include "ir/function.hpp"
#include "ir/interval.hpp"

namespace cellwise::passes {

/// Whether all the cells of a block can run a For together, although its count differs among them.
/// The count must rise or fall steadily with each coordinate, so that its bounds over the block are
/// known, and the body must only assign variables, so that an unwanted iteration can be ignored.
bool is_evenable(const ir::Function& function, ir::Value loop,
                 const ir::ValueMap<ir::Interval>& ranges);

/// Whether a value is computed from a coordinate, by a few steps of arithmetic.
bool moves_with_cell(const ir::Function& function, ir::Value value);

/// Whether running a block with its assignments predicated has no other effect, and ends.
bool only_assigns(const ir::Function& function, const ir::Block& block);

}  // namespace cellwise::passes
