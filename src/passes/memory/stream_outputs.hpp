#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// For the CPU: where the outputs are too large for the cache, stores of whole cache lines bypass
/// it, which saves reading each line before it is overwritten.
ir::Function stream_outputs(const ir::Function& program, const Assumptions& assumed,
                            const ir::Target& target);

}  // namespace cellwise::passes
