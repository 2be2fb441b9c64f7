#pragma once

// One device of a group computes some rows of a grid, its *share*, and holds only some rows of each
// array. "Rows" are the positions along whichever axis is cut.

#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// In place of an axis, for a parameter that is passed whole.
inline constexpr int kUncut = -1;

/// Makes a cell function compute a share of the launch along x, y or z, on a grid of its own. The
/// array of each parameter is cut along its entry of `cut_axes`, of which 0 is the outermost.
///
/// It gains Ints: the share's first coordinate and the whole launch's size, and then for each cut
/// array the index of its first row and its whole extent. Boundary rules need no code. The rows
/// that are passed must hold all that the cells read, so they end where the array does wherever a
/// read can leave it. Under Wrap they go on from its other end instead.
ir::Function share_cell(const ir::Function& cell, int launch_axis,
                        const std::vector<int>& cut_axes);

}  // namespace cellwise::passes
