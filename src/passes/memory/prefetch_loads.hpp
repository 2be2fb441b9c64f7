#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// For the CPU, whose own prefetching stops at each page: where an inner loop moves through a large
/// array, by vectors or by whole rows, it asks for what later iterations will load.
ir::Function prefetch_loads(const ir::Function& program, const Assumptions& assumed,
                            const ir::Target& target);

}  // namespace cellwise::passes
