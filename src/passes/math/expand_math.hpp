#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Rewrites the elementwise operations that the target lacks or gets wrong as formulas in those
/// that it has. It takes scalar code without Numbers, best with its constants folded, and leaves
/// the folding and sharing of its own output to the simplifier. Native instructions stay as they
/// are. Rare slow paths become an If with variables; there are no new loops, exits or local arrays.
///
/// What remains on every target:
/// - Int and Bool: Add, Sub, Mul, Neg, Abs, Min, Max, UMin, UMax, Clz, And, Or, Xor, Not, the
///   comparisons, Select, IntToFloat and Bitcast.
/// - Int, native: Shl, Shr and UShr by 0 to 31; UDiv and URem by anything but 0.
/// - Float: Add, Sub, Mul, MulAdd, Neg, Abs, Floor, Ceil, Trunc, RoundEven, Eq, Lt, Le, Select and
///   Bitcast.
/// - Float, native: Min and Max, whose result for a NaN or two zeros is not relied on; FloatToInt,
///   which out of range may give any value, but must not trap.
///
/// On the CPU also, exactly as `evaluate` has them: every Int operation; Div and Sqrt (native or
/// not), Ne, IsNan, Min, Max, FloatToInt and FloatToUint. MulAdd must be fused where the target
/// says that it can be. Native InverseSqrt appears only with 16 lanes or more, and is AVX-512's
/// estimate (vrsqrt14).
///
/// On shaders also, as the language's own operator or function: native Div, Sqrt, InverseSqrt,
/// Exp2, Log2, Sin and Cos. A Float Ne, should a later pass make one, must be printed as the
/// negation of Eq. Constants may be infinite or NaN.
ir::Function expand_math(const ir::Function& function, const ir::Target& target);

}  // namespace cellwise::passes
