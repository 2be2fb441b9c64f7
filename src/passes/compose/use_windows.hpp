#pragma once

// A window is a small array that holds one box of a larger one, which need not exist as a whole.

#include <vector>

#include "ir/function.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// Whether every Read of this parameter can be turned to a window.
bool can_read_window(const ir::Function& cell, int parameter);

/// Makes a cell function compute a part of the launch with these uniforms, on a grid of its own,
/// and read the parameters in `windows` from windows. Coordinates, sizes and boundary rules stay
/// those of the whole launch. An element that a window lacks reads as zero.
///
/// It gains parameters of three Ints each, for x, y and z. The first is the *origin*: the cell that
/// the new grid's first stands for. One for each of `windows` follows, and says where in that
/// window the element at the origin would lie.
ir::Function use_windows(const ir::Function& cell, const ir::Uniforms& uniforms,
                         const std::vector<int>& windows);

}  // namespace cellwise::passes
