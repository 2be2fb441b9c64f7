#pragma once

#include <optional>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// A normalised cell function as a *formula*: code that may be computed anywhere, even outside the
/// grid, and any number of times. Gives nothing for a cell with faults or random numbers, which
/// belong to a launch, or with a long loop, which deserves a schedule of its own.
///
/// It serves any launch, unless a loop's count had to be taken from the assumptions.
std::optional<ir::Function> as_formula(const ir::Function& cell, const Assumptions& assumed);

}  // namespace cellwise::passes
