// Operations that compare and choose, with JavaScript's NaNs and signed zeros.

#include <cmath>

#include "ir/uniforms.hpp"
#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

/// Min or max with a constant needs one comparison: only `x` can be a NaN, and the winner of a tie
/// is known.
Expr limit(const Machine& machine, Op op, Expr x, float bound) {
  if (std::isnan(bound)) return x.like(bound);
  const Expr edge = x.like(bound);
  const Expr less = op == Op::Min ? edge : x;
  const Expr more = op == Op::Min ? x : edge;
  const bool wins_tie = bound == 0 && std::signbit(bound) == (op == Op::Min);
  return select(compare(machine, wins_tie ? Op::Le : Op::Lt, less, more), edge, x);
}

Expr extreme(const Machine& machine, Op op, Expr a, Expr b) {
  if (machine.fast()) return a.relaxed(ir::Relaxation::Unordered, op, b);
  if (machine.target.has_exact_extremes) return a.apply(op, b);
  if (const auto bound = literal(b)) return limit(machine, op, a, *bound);
  if (const auto bound = literal(a)) return limit(machine, op, b, *bound);
  if (!machine.target.relaxes_floats) return a.apply(op, b);

  // If neither is less, the OR of their bits is a NaN if either is, and otherwise their minimum.
  // The extra zero hides it, or a driver that finds b to be 0 would recognise b < a ? b : a.
  const Expr either = a.like(a.builder().hidden(bits(a) | bits(b)));
  const Expr tie = from_bits(op == Op::Min ? either : either ^ ((bits(a) ^ bits(b)) & kSignBit));
  const bool least = op == Op::Min;
  return select(a < b, least ? a : b, select(b < a, least ? b : a, tie));
}

}  // namespace

// A driver that can see both operands folds x == x to true and turns x < 0 ? 0 : x into a maximum,
// which loses NaNs. So one operand is hidden, preferably a constant, which costs nothing in a loop.
// `opaque` would not do, since the value that is then selected may be the same opaque value.
Expr compare(const Machine& machine, Op op, Expr a, Expr b) {
  if (!machine.target.relaxes_floats || machine.fast()) return a.apply(op, b);
  Expr& hidden = literal(a) ? a : b;
  hidden = from_bits(a.like(a.builder().hidden(bits(hidden))));
  return a.apply(op, b);
}

Expr minimum(const Machine& machine, Expr a, Expr b) { return extreme(machine, Op::Min, a, b); }
Expr maximum(const Machine& machine, Expr a, Expr b) { return extreme(machine, Op::Max, a, b); }

// Not floor(x + 0.5), whose sum may round up to the next whole number.
Expr round(const Machine& machine, Expr x) {
  x = machine.opaque(x);
  const Expr below = x.apply(Op::Floor);
  return copy_sign(select(machine.opaque(x - below) >= 0.5F, below + 1, below), x);
}

Expr sign(const Machine& /*machine*/, Expr x) {
  const Expr has_direction = (magnitude(x) - 1).apply(Op::ULt, bits(kInfinity));
  return select(has_direction, times_sign(x.like(1), x), x);
}

}  // namespace cellwise::passes::math
