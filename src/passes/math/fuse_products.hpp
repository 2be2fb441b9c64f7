#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Makes the fused multiply-adds that NVIDIA's assembler misses. A product that only sums use is
/// fused into each of them. A sum of squares and a positive constant starts from the constant, so
/// that its first square is fused too.
ir::Function fuse_products(const ir::Function& function);

}  // namespace cellwise::passes
