// Square and cube roots. They are exact for perfect squares and cubes, so that their floor is
// right.

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

/// A lower bound that holds unless `x` is a NaN. It knows of sums of squares and constants.
float least_of(Expr x, int depth = 0) {
  constexpr int kMaxDepth = 6;
  if (const std::optional<float> constant = literal(x)) return *constant;
  const ir::Inst& inst = x.builder().function()[x];
  if (inst.op == Op::Mul && inst.operands[0] == inst.operands[1]) return 0;
  if (ir::kMayBeCuda && inst.op == Op::MulAdd && inst.operands[0] == inst.operands[1] &&
      depth < kMaxDepth)
    return least_of(x.like(inst.operands[2]), depth + 1);
  if (inst.op != Op::Add || depth == kMaxDepth) return -kInfinity;
  return least_of(x.like(inst.operands[0]), depth + 1) +
         least_of(x.like(inst.operands[1]), depth + 1);
}

}  // namespace

Expr sqrt(const Machine& machine, Expr x) {
  if (machine.target.divides_exactly && !machine.fast()) return x.apply(Op::Sqrt);
  const Expr root = x.approximate(Op::Sqrt);
  if (machine.fast()) return root;
  // An exact root has at most 12 significant bits.
  const Expr head = rounded_bits(root, 12);
  return select(equal(bits(head * head), bits(x)), head, root);
}

Expr inverse_sqrt(const Machine& machine, Expr x) {
  if (machine.target.has_transcendentals) {
    if (!ir::kMayBeCuda || machine.target.relaxes_floats || machine.fast() ||
        least_of(x) >= kSmallestNormal)
      return x.approximate(Op::InverseSqrt);
    // The instruction takes a subnormal number for zero, which the rest of this machine does not.
    const Expr is_tiny = abs(x) < kSmallestNormal;
    const Expr root = select(is_tiny, x * 0x1p24F, x).approximate(Op::InverseSqrt);
    return select(is_tiny, root * 0x1p12F, root);
  }
  if (!machine.target.estimates_inverse_sqrt) return approximate_div(1, x.approximate(Op::Sqrt));
  // One Newton step. For zero and infinity the estimate is right and its error is a NaN.
  const Expr estimate = x.approximate(Op::InverseSqrt);
  const Expr error = mul_add(-(x * estimate), estimate, 1);
  return mul_add(estimate * 0.5F, select(error < 1, error, 1), estimate);
}

Expr cbrt(const Machine& machine, Expr x) {
  // Scale toward 1, so that no cube below overflows or underflows.
  const Expr small = is_within(x, 1);
  const Expr a = machine.opaque(abs(x) * select(small, 0x1p48F, 0x1p-48F));

  // A third of the exponent is within 3.2%, and a step of Halley's method then gives 15 bits.
  constexpr auto kBias = static_cast<std::int32_t>((kExponentBias * 2.0 / 3 - 0.033) * 0x1p23);
  const Expr guess = from_bits((to_float(bits(a)) * (1.0F / 3)).in_domain(Op::FloatToInt) + kBias);
  const Expr cube = guess * guess * guess;
  const Expr near =
      guess * machine.opaque(approximate_div(mul_add(a, 2, cube), mul_add(cube, 2, a)));

  // root - head = (a - head^3) / (head^2 + head * root + root^2), and head^3 is exact.
  const Expr head = rounded_bits(near, 8);
  const Expr residue = machine.opaque(mul_add(-head * head, head, a));
  const Expr root = head + approximate_div(residue, mul_add(head + near, near, head * head));

  const Expr result = times_sign(machine.opaque(root) * select(small, 0x1p-16F, 0x1p16F), x);
  return select(is_finite(x) & (a > 0), result, x);
}

Expr hypot(const Machine& machine, Expr a, Expr b) {
  const Expr largest = max(magnitude(a), magnitude(b)) & bits(kInfinity);
  const Expr unit = min(max(largest, bits(0x1p-126F)), bits(0x1p126F));
  const Expr inverse_unit = from_bits(unit.like(2 * bits(1.0F)) - unit);
  const Expr u = machine.opaque(a * inverse_unit);
  const Expr v = machine.opaque(b * inverse_unit);
  const Expr length = sqrt(machine, mul_add(u, u, v * v)) * from_bits(unit);
  return select(is_infinite(a) | is_infinite(b), kInfinity, length);
}

}  // namespace cellwise::passes::math
