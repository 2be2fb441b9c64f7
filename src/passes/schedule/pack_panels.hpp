#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// For a CPU group that is one block wide. Where every row of blocks loads the same vectors in a
/// loop, they are first copied into a contiguous panel, which then stays in the core's cache.
ir::Function pack_panels(const ir::Function& program, const Assumptions& assumed);

}  // namespace cellwise::passes
