#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Makes one loop of two that are nested perfectly and walk memory as one would, such as a sum over
/// the rows and columns of a plane. It can then be split or tiled as a whole. The order of the
/// iterations stays. Reads must have been lowered, so that addresses are seen to merge.
ir::Function collapse_loops(const ir::Function& cell, const Assumptions& assumed);

bool has_nested_loops(const ir::Function& cell);

/// The loops of a perfect nest, outermost first. Only arithmetic stands between them, and all but
/// the first have constant counts.
ir::Block perfect_nest(const ir::Function& cell, ir::Value loop);

}  // namespace cellwise::passes
