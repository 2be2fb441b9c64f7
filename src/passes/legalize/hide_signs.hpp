#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Works around three bugs of NVIDIA's compiler, for shaders and PTX alike:
/// - It assumes that `abs(a)` is never negative, which is false for the least integer.
/// - For an H100 it turns `min(min(-a, b), c)` into one instruction that forgets to negate `a`.
/// - When it unrolls a loop that runs to `-a`, it counts the iterations as if the bound were `a`.
///
/// `Builder::hidden` stops them all. This pass hides the result of every integer Abs. It also hides
/// each loop's bound, and each operand of an integer minimum or maximum, that the compiler might
/// find to be a negation.
ir::Function hide_signs(const ir::Function& function);

}  // namespace cellwise::passes
