#pragma once

// The transfer functions of the range analysis. From the ranges of an operation's operands, each
// infers the range of its result and the method that computes it.

#include "ir/op.hpp"
#include "passes/numbers/number_range.hpp"

namespace cellwise::passes::numbers {

struct Inference {
  NumberRange range;
  Method method = Method::Float;
};

/// The operands are Numbers. For a unary operation, pass the same range as `a` and `b`.
Inference infer_on_numbers(ir::Op op, const NumberRange& a, const NumberRange& b);

/// Whether an operation rounds to a whole number in a way that integer division can.
bool rounds_quotients(ir::Op op);
/// For such an operation on `a / b`. The method is Float unless both may be integers.
Inference infer_on_quotient(ir::Op op, const NumberRange& a, const NumberRange& b);

NumberRange infer_on_ints(ir::Op op, const NumberRange& a, const NumberRange& b);
NumberRange infer_on_floats(ir::Op op, const NumberRange& a, const NumberRange& b);

}  // namespace cellwise::passes::numbers
