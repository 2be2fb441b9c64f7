#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Adds software prefetches, since a CPU's own prefetcher stops at each page boundary. It applies
/// to inner loops that move through a large array by vectors or by whole rows.
ir::Function prefetch_loads(const ir::Function& program, const Assumptions& assumed,
                            const ir::Target& target);

}  // namespace cellwise::passes
