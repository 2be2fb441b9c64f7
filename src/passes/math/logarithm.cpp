// The logarithms, and the inverse hyperbolic functions that are made of them.

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

/// x = 2^exponent * (1 + fraction), where the second factor is within a factor sqrt(2) of 1.
class Split {
 public:
  Split(const Machine& machine, Expr x)
      : subnormal_(x < kSmallestNormal),
        normal_(select(subnormal_, x * 0x1p23F, x)),
        whole_(shr(bits(normal_) - bits(0x1.6a09e6p-1F), kFractionBits)),
        exponent(machine.opaque(to_float(select(subnormal_, whole_ - 23, whole_)))),
        fraction(machine.opaque(from_bits(bits(normal_) - shl(whole_, kFractionBits)) - 1)) {}

  /// ln(1 + fraction).
  Expr log() const {
    const Expr tail = polynomial(
        fraction, {-0.499999881F, 0.333333254F, -0.250016004F, 0.200020015F, -0.166087627F,
                   0.141811743F, -0.132446498F, 0.129088372F, -0.0762339383F});
    return mul_add(fraction * fraction, tail, fraction);
  }

  /// Returns `logarithm` where x is positive and finite, and otherwise the special value, such as
  /// NaN.
  Expr or_special(Expr logarithm) const {
    const Expr word = bits(normal_);
    const Expr special = select(equal(normal_, 0), -kInfinity,  //
                                select(equal(word, bits(kInfinity)), kInfinity, kNan));
    return select((word - 1).apply(Op::ULt, bits(kLargest)), logarithm, special);
  }

 private:
  Expr subnormal_;
  Expr normal_;
  Expr whole_;

 public:
  Expr exponent;
  Expr fraction;
};

/// From 1/2 to 2 a GPU's logarithm has a small absolute error but a large relative one. There,
/// ln x = 2 atanh(s) with s = (x - 1) / (x + 1).
Expr hardware_log(const Machine& machine, Expr x) {
  x = machine.opaque(x);
  // A whole division would also scale a tiny divisor, which this never is where it counts.
  const Expr s = ir::kMayBeCuda && machine.target.divides_exactly
                     ? (x - 1) * approximate_div(1, x + 1)
                     : approximate_div(machine.opaque(x - 1), x + 1);
  const Expr near_one =
      s * polynomial(s * s, {2, 0.666664184F, 0.400214344F, 0.280030876F, 0.280064702F});
  const Expr is_near_one = (bits(x) - bits(0.5F)).apply(Op::ULe, bits(2.0F) - bits(0.5F));
  return select(is_near_one, near_one, x.approximate(Op::Log2) * kLn2);
}

/// ln(1 + w), plus ln 2 where `doubled`. For a large argument, w would overflow otherwise.
Expr log1p_doubled(const Machine& machine, Expr w, Expr doubled) {
  return log1p(machine, w) + select(doubled, kLn2, 0.0F);
}

}  // namespace

Sum extended_log(const Machine& machine, Expr x) {
  const Split split(machine, x);
  const Expr f = split.fraction;

  // ln(1 + f) = 2 atanh(s), where s = f / (f + 2) = s_high + s_low.
  const Expr reciprocal = approximate_div(1, f + 2);
  const Expr s = f * reciprocal;
  const Expr s_high = rounded_bits(s, 12);
  const Expr f_high = leading_bits(f, 12);
  Expr residue = machine.opaque(mul_add(s_high, -2, f));
  residue = machine.opaque(mul_add(-s_high, f_high, residue));
  residue = machine.opaque(mul_add(-s_high, machine.opaque(f - f_high), residue));
  const Expr s_low = residue * reciprocal;

  // atanh(s) - s_high, by the series at s_high and the slope between the two.
  const Expr square = s_high * s_high;
  const Expr slope = polynomial(s_high * s, {1, 1, 1, 1});
  const Expr series = polynomial(square, {0.333333313F, 0.200004861F, 0.142493829F, 0.121399909F});
  const Expr small = machine.opaque(mul_add(square * s_high, series, s_low * slope));

  const Expr tail = machine.opaque(mul_add(split.exponent, kLn2Low, small * 2));
  const Expr high = rounded_bits(mul_add(split.exponent, kLn2High, mul_add(s_high, 2, tail)), 12);
  const Expr excess = machine.opaque(mul_add(split.exponent, kLn2High, -high));
  return {split.or_special(high),
          machine.opaque(machine.opaque(mul_add(s_high, 2, excess)) + tail)};
}

Expr log(const Machine& machine, Expr x) {
  if (machine.trusts_hardware()) return x.approximate(Op::Log2) * kLn2;
  if (machine.target.has_transcendentals) return hardware_log(machine, x);
  const Split split(machine, x);
  return split.or_special(mul_add(split.exponent, kLn2, split.log()));
}

Expr log2(const Machine& machine, Expr x) {
  if (machine.trusts_hardware()) return x.approximate(Op::Log2);
  const Split split(machine, x);
  return split.or_special(mul_add(split.log(), kLog2E, split.exponent));
}

// In two parts, so that powers of ten give whole numbers.
Expr log10(const Machine& machine, Expr x) {
  constexpr float kHigh = 0x1.344p-2F;
  constexpr float kLow = 0x1.3509f8p-18F;
  if (machine.trusts_hardware()) return x.approximate(Op::Log2) * (kHigh + kLow);
  const Split split(machine, x);
  const Expr small = machine.opaque(mul_add(split.log(), 0.434294482F, split.exponent * kLow));
  return split.or_special(mul_add(split.exponent, kHigh, small));
}

Expr log1p(const Machine& machine, Expr x) {
  x = machine.opaque(x);
  const Expr sum = machine.opaque(x + 1);
  const Expr lost = machine.opaque(x - machine.opaque(sum - 1));
  const Split split(machine, sum);
  const Expr logarithm = mul_add(split.exponent, kLn2, split.log() + approximate_div(lost, sum));
  return select(is_within(x, 0x1p-25F), x, split.or_special(logarithm));
}

Expr asinh(const Machine& machine, Expr x) {
  const Expr a = abs(x);
  const Expr large = !is_within(x, 0x1p24F);
  const Expr w = a + approximate_div(a * a, mul_add(a, a, 1).approximate(Op::Sqrt) + 1);
  return times_sign(log1p_doubled(machine, select(large, a, w), large), x);
}

Expr acosh(const Machine& machine, Expr x) {
  const Expr t = machine.opaque(machine.opaque(x) - 1);
  const Expr large = !is_within(x, 0x1p24F);
  const Expr w = t + mul_add(t, t, t * 2).approximate(Op::Sqrt);
  return select(bits(x) < bits(1.0F), kNan, log1p_doubled(machine, select(large, x, w), large));
}

Expr atanh(const Machine& machine, Expr x) {
  const Expr a = abs(machine.opaque(x));
  const Expr result = log1p(machine, approximate_div(a * 2, machine.opaque(1 - a))) * 0.5F;
  return select(magnitude(x) > bits(1.0F), kNan, times_sign(result, x));
}

}  // namespace cellwise::passes::math
