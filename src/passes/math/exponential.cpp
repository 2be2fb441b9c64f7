// The exponentials, and the hyperbolic functions that are made of them.

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

Expr clamp(const Machine& machine, Expr x, float low, float high) {
  Machine keeps_nan = machine;
  keeps_nan.mode = MathMode::Default;
  return minimum(keeps_nan, maximum(keeps_nan, x, x.like(low)), x.like(high));
}

/// 2^n, for the n nearest to x * factor. It is kept as two halves, which are normal numbers even
/// where their product overflows or is subnormal.
struct PowerOfTwo {
  PowerOfTwo(const Machine& machine, Expr x, float factor)
      : machine(machine), n(machine, x, factor, 2 * kExponentBias) {}

  /// value * 2^(n + more), rounded once.
  Expr times(Expr value, int more = 0) const {
    const Expr word = n.word + more;
    const Expr half = shl(ushr(word, 1), kFractionBits);
    return machine.opaque(value * from_bits(half)) * from_bits(shl(word, kFractionBits) - half);
  }

  /// x - n * kLn2High, which is exact.
  Expr head_of_rest(Expr x) const { return machine.opaque(mul_add(n.value, -kLn2High, x)); }
  /// x - n ln 2.
  Expr rest(Expr x) const { return mul_add(n.value, -kLn2Low, head_of_rest(x)); }

  const Machine& machine;
  Nearest n;
};

/// (e^r - 1 - r) / r^2, for |r| up to half of ln 2.
Expr exp_tail(Expr r) {
  return polynomial(r, {0.49999994F, 0.166665196F, 0.0416682586F, 0.00836885348F, 0.00138217525F});
}

/// e^x * 2^more.
Expr scaled_exp(const Machine& machine, Expr x, int more) {
  x = clamp(machine, x, -104, 90);
  const PowerOfTwo power(machine, x, kLog2E);
  const Expr r = power.rest(x);
  return power.times(mul_add(mul_add(exp_tail(r), r, 1), r, 1), more);
}

/// A GPU's 2^t is good to 2 ulp, but rounding t = x / ln 2 would cost up to 88 more. The remainder
/// r = x - t ln 2 corrects that, and is small enough for e^r = 1 + r. Its first step must be exact,
/// which takes a fused multiply-add, or else a t of 20 bits and a short head of ln 2.
Expr hardware_exp(const Machine& machine, Expr x) {
  const bool fuses =
      ir::kMayBeCuda && machine.target.fuses_multiply_add && !machine.target.relaxes_floats;
  const float head = fuses ? 0x1.62e43p-1F : 0x1.6p-1F;
  const float tail = fuses ? -0x1.05c61p-29F : 0x1.7217f8p-8F;
  const Expr t = fuses ? x * kLog2E : leading_bits(x * kLog2E, 20);
  const Expr r = mul_add(t, -tail, machine.opaque(mul_add(t, -head, x)));
  // Beyond this the power is 0 or infinite, and r is junk.
  return t.approximate(Op::Exp2) * select(abs(x) < 128, machine.opaque(r) + 1, 1);
}

}  // namespace

Expr extended_exp(const Machine& machine, Sum x) {
  const PowerOfTwo power(machine, x.high + x.low, kLog2E);
  const Expr head = power.head_of_rest(x.high);
  const Expr tail = machine.opaque(mul_add(power.n.value, -kLn2Low, x.low));
  const Expr r = machine.opaque(head + tail);
  const Expr lost = machine.opaque(head - r) + tail;
  const Expr beyond_linear = machine.opaque(mul_add(r * r, exp_tail(r), mul_add(lost, r, lost)));
  // Computes 1 + r as a compensated sum, so that only the last addition rounds.
  const Expr linear = machine.opaque(r + 1);
  const Expr rest = machine.opaque(r - machine.opaque(linear - 1)) + beyond_linear;
  return power.times(linear + machine.opaque(rest));
}

Expr exp(const Machine& machine, Expr x) {
  if (machine.trusts_hardware()) return (x * kLog2E).approximate(Op::Exp2);
  return machine.target.has_transcendentals ? hardware_exp(machine, x) : scaled_exp(machine, x, 0);
}

Expr exp2(const Machine& machine, Expr x) {
  if (machine.target.has_transcendentals) return x.approximate(Op::Exp2);
  x = clamp(machine, x, -151, 129);
  const PowerOfTwo power(machine, x, 1);
  return power.times(
      polynomial(x - power.n.value, {1, 0.693147182F, 0.240226477F, 0.0555035956F, 0.00961850025F,
                                     0.00133909739F, 0.000153289322F}));
}

Expr expm1(const Machine& machine, Expr x) {
  const Expr clamped = clamp(machine, x, -20, 89);
  const PowerOfTwo power(machine, clamped, kLog2E);
  const Expr r = power.rest(clamped);
  // 2^n (e^r - 1) + (2^n - 1), halved because n may be 128.
  const Expr half = power.times(x.like(1), -1);
  const Expr sum = mul_add(machine.opaque(mul_add(r * r, exp_tail(r), r)), half,  //
                           machine.opaque(half - 0.5F));
  return select(is_within(x, 0x1p-25F), x, machine.opaque(sum) * 2);
}

Expr sinh(const Machine& machine, Expr x) {
  const Expr a = abs(x);
  const Expr half = scaled_exp(machine, a, -1);
  const Expr near_zero = odd_polynomial(a, {0.166667163F, 0.00833027437F, 0.00020372837F});
  return times_sign(select(is_within(x, 1), near_zero, half - approximate_div(0.25F, half)), x);
}

Expr cosh(const Machine& machine, Expr x) {
  const Expr half = scaled_exp(machine, abs(x), -1);
  return select(is_within(x, 0x1p-12F), 1.0F, half + approximate_div(0.25F, half));
}

Expr tanh(const Machine& machine, Expr x) {
  const Expr a = abs(x);
  const Expr near_zero =
      odd_polynomial(a, {-0.333332807F, 0.133314148F, -0.053737767F, 0.0206334945F, -0.005699364F});
  const Expr far = 1 - approximate_div(2, exp(machine, a * 2) + 1);
  return times_sign(select(is_within(x, 0.625F), near_zero, far), x);
}

}  // namespace cellwise::passes::math
