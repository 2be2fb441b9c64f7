#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Fuses a product into each of the sums that use it, where nothing else does, so that it is never
/// computed by itself. NVIDIA's assembler fuses only a product that has one use.
ir::Function fuse_shared_products(const ir::Function& function);

}  // namespace cellwise::passes
