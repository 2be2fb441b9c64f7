#pragma once

#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// A load in a loop that is the same for every cell of a row, or of a column, of the grid.
struct SharedLoad {
  ir::Value load;
  /// The one axis of x and y along which it varies.
  int axis = 0;
  /// Whether successive iterations read successive addresses.
  bool follows_iterations = false;
};

/// Those of a For that stands in `block`, is as long for every cell, and never breaks. Each is
/// a pure function of the iteration and the cell, so any thread can compute it ahead of time.
std::vector<SharedLoad> find_shared_loads(const ir::Function& function, const ir::Block& block,
                                          ir::Value loop);

/// The loops of a block that are worth asking that of, since each answer costs a walk of it all.
ir::Block loops_to_stage(const ir::Function& function, const ir::Block& block);

}  // namespace cellwise::passes
