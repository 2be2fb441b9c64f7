#pragma once

// What each elementwise operation makes of the facts about its operands.

#include "ir/op.hpp"
#include "passes/numbers/fact.hpp"

namespace cellwise::passes::numbers {

struct Ruling {
  Fact fact;
  Method method = Method::Real;
};

/// For operands that are Numbers; `b` repeats a single one.
Ruling rule_on_numbers(ir::Op op, const Fact& a, const Fact& b);

/// Whether an operation rounds to a whole number in a way that integer division can.
bool rounds_quotients(ir::Op op);
/// For such an operation on `a / b`. The method is Real where they are not whole.
Ruling rule_on_quotient(ir::Op op, const Fact& a, const Fact& b);

Fact rule_on_ints(ir::Op op, const Fact& a, const Fact& b);
Fact rule_on_floats(ir::Op op, const Fact& a, const Fact& b);

}  // namespace cellwise::passes::numbers
