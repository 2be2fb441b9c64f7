#pragma once

// GLSL ES 1.00, within WebGL 1's rules, has only floats, loops of a constant length, and indices
// that are constants or the counters of loops. These passes bring a scheduled program within that.
// They come last, since the simplifier would undo them.

#include "ir/builder.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// An Int is held in a float, and so must stay below this in magnitude.
inline constexpr int kWholeLimit = 1 << 24;
inline constexpr int kLoopBound = 1'000'000;

/// Throws a DeviceError that names what floats cannot compute exactly, and adds a Fault wherever an
/// Int may reach the limit. Its messages all begin alike, with "gles20 cannot".
ir::Function confine_to_floats(const ir::Function& program, const Assumptions& assumed);

/// Replaces an access to a local array at a run-time index by a linear search over the array.
ir::Function scan_local_arrays(const ir::Function& program);

/// Makes every loop a For with a constant count. One that needs more than kLoopBound is a Fault.
ir::Function bound_loops(const ir::Function& program, const Assumptions& assumed);

}  // namespace cellwise::passes
