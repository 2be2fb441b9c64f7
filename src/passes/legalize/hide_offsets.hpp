#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// NVIDIA's GLSL compiler rounds the constant term of a buffer's index to a float, so that
/// `a[i + 50331649]` reads `a[i + 50331648]`. It finds such terms by itself too, in unrolling a
/// loop. For each array that may be so long, this hides all of an index but a term that floats
/// hold.
ir::Function hide_offsets(const ir::Function& program, const Assumptions& assumed);

}  // namespace cellwise::passes
