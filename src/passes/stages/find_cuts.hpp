#pragma once

#include <vector>

#include "passes/stages/cut.hpp"

namespace cellwise::passes {

/// The places where a normalised cell function might be cut, the most promising first:
/// - Costly values that do not vary along some axis of the grid, or some loop around them.
/// - Results of a loop within a loop, which could have a schedule of their own.
/// - The sums of whole chunks of a reduction that grows with the cell's coordinate. Cutting those
///   off again and again makes a scan.
/// - The partial results of a long reduction that too few cells share among too many cores.
std::vector<Cut> find_cuts(const ir::Function& cell, const Assumptions& assumed,
                           const ir::Target& target);

}  // namespace cellwise::passes
