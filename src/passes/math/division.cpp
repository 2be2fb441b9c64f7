// Float `/`, exact for whole quotients, and float `%`, exact always.

#include <cmath>

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

/// Whether `x` and its reciprocal are both normal.
bool is_moderate(float x) { return std::abs(x) >= 0x1p-126F && std::abs(x) <= 0x1p126F; }

bool is_power_of_two(float x) { return is_moderate(x) && bits(x) % (1 << kFractionBits) == 0; }

/// Returns a * reciprocal, or exactly a / b where that is a float and `eligible` holds.
///
/// An exact quotient and its divisor have at most 25 significant bits between them. If the quotient
/// has at most 12, `head` equals it. Otherwise the divisor is short, so the residue is exact with
/// or without a fused multiply-add, and the correction's error is far below an ulp.
Expr corrected_quotient(Expr a, Expr b, Expr reciprocal, Expr eligible) {
  constexpr int kUlpsOfError = 16;
  const Expr rough = a * reciprocal;
  const Expr head = leading_bits(from_bits(bits(rough) + kUlpsOfError), 12);
  const Expr refined = mul_add(mul_add(-head, b, a), reciprocal, head);
  // Below a half, the residue might be flushed to zero.
  return select(eligible & (abs(rough) >= 0.5F) & is_finite(refined), refined, rough);
}

/// One step of Newton's method, whose residue a fused multiply-add makes exact. That of an infinity
/// is a NaN.
Expr refined_quotient(Expr a, float divisor) {
  const Expr rough = a * (1 / divisor);
  const Expr residue = mul_add(rough, -divisor, a);
  return select(abs(residue) > 0, mul_add(residue, 1 / divisor, rough), rough);
}

/// A finite magnitude as mantissa * 2^(exponent - 150).
struct Unpacked {
  explicit Unpacked(Expr x)
      : exponent(max(ushr(magnitude(x), kFractionBits), 1)),
        mantissa(magnitude(x) - shl(exponent - 1, kFractionBits)) {}

  /// `whole`, which is under 2^24, in units of this number's last place.
  Expr scale(const Machine& machine, Expr whole) const {
    return machine.opaque(to_float(whole) * 0x1p-23F) * from_bits(shl(exponent, kFractionBits));
  }

  Expr exponent;
  Expr mantissa;
};

/// Arithmetic modulo a number under 2^24. A float estimates each quotient, and wrapping integers
/// then give the exact residue, which is small although the terms that make it are not.
class Modulus {
 public:
  explicit Modulus(Expr modulus)
      : modulus_(modulus), reciprocal_(approximate_div(1, to_float(modulus))) {}

  /// Congruent to a * b, and at most about the modulus in magnitude.
  Expr multiply(Expr a, Expr b) const {
    const Expr rough = reduce(a * b, to_float(a) * to_float(b));
    return reduce(rough, to_float(rough));
  }

  /// Subtracts a multiple of the modulus from a number, given its low 32 bits and a float estimate.
  Expr reduce(Expr wrapped, Expr rough) const {
    return wrapped - (rough * reciprocal_).in_domain(Op::FloatToInt) * modulus_;
  }

  /// Brings a residue into range, if it is off by at most one modulus.
  Expr settle(Expr residue) const {
    return select(residue < 0, residue + modulus_,
                  select(residue >= modulus_, residue - modulus_, residue));
  }

 private:
  Expr modulus_;
  Expr reciprocal_;
};

/// |a| % |b| for any operands. The gap between the exponents has 8 bits, so raising 2 to it takes
/// a fixed number of squarings where long division would need a loop.
Expr any_remainder(const Machine& machine, Expr a, Expr b) {
  const Unpacked dividend(a);
  const Unpacked divisor(b);
  const Modulus modulus(max(divisor.mantissa, 1));
  const Expr gap = (dividend.exponent - divisor.exponent) & 255;

  Expr power = shl(gap.like(1), ushr(gap, 4));
  power = modulus.reduce(power, to_float(power));
  for (int bit = 3; bit >= 0; --bit) {
    power = modulus.multiply(power, shl(power, ushr(gap, bit) & 1));
  }
  const Expr residue = modulus.multiply(power, dividend.mantissa);
  const Expr rest = divisor.scale(machine, modulus.settle(modulus.settle(residue)));

  const Expr undefined = (!is_finite(a)) | equal(magnitude(b), 0) | machine.is_nan(b);
  return select(undefined, kNan, select(magnitude(a) < magnitude(b), abs(a), rest));
}

/// A cheap formula for |a| % |b|, which is valid where `holds` is true.
struct Shortcut {
  Expr value;
  Expr holds;
};

/// A rounded quotient is the true one or one more, and either leaves a residue that is a float.
Shortcut fused_remainder(Expr a, Expr b) {
  const Expr times = (abs(a) / abs(b)).apply(Op::Trunc);
  const Expr rest = mul_add(-times, abs(b), abs(a));
  return {select(rest < 0, rest + abs(b), rest), (times < 0x1p24F) & is_finite(b)};
}

Shortcut unfused_remainder(const Machine& machine, Expr a, Expr b) {
  constexpr int kMostGap = 20;
  const Unpacked dividend(a);
  const Unpacked divisor(b);
  const Modulus modulus(max(divisor.mantissa, 1));
  const Expr gap = dividend.exponent - divisor.exponent;
  const Expr rough = to_float(dividend.mantissa) * to_float(shl(gap.like(1), gap & 31));
  const Expr residue = modulus.settle(modulus.reduce(shl(dividend.mantissa, gap & 31), rough));
  const Expr is_normal = (!is_within(b, kSmallestNormal)) & is_finite(b);
  return {select(gap < 0, abs(a), divisor.scale(machine, residue)),
          (gap <= kMostGap) & is_finite(a) & is_normal};
}

}  // namespace

Expr quotient(const Machine& machine, Expr a, Expr b) {
  const std::optional<float> divisor = literal(b);
  if (divisor && (is_power_of_two(*divisor) || (machine.fast() && is_moderate(*divisor)))) {
    const Expr product = a * (1 / *divisor);
    return machine.mode == MathMode::Strict ? machine.opaque(product) : product;
  }
  if (machine.fast()) return approximate_div(a, b);
  const auto dividend = literal(a);
  // The only whole quotients are then 1 and -1, and a huge divisor makes a subnormal one.
  const bool is_reciprocal = dividend && std::abs(*dividend) == 1;
  if (machine.target.divides_exactly) {
    // A GPU's exact division is a subroutine, and these two need none of its cases.
    if (!ir::kMayBeCuda || !machine.target.has_transcendentals || machine.mode == MathMode::Strict)
      return a / b;
    if (is_reciprocal) return approximate_div(a, b);
    return divisor && is_moderate(*divisor) && std::abs(*divisor) > 1
               ? refined_quotient(a, *divisor)
               : a / b;
  }

  if (divisor && is_moderate(*divisor)) {
    const Expr reciprocal = a.like(1 / *divisor);
    if (*divisor != std::trunc(*divisor)) return a * reciprocal;
    return corrected_quotient(a, b, reciprocal, a.like(a.builder().boolean(true)));
  }
  if (is_reciprocal) return approximate_div(a, b);

  // A GPU multiplies by the reciprocal, which must not be flushed to zero.
  const Expr scale = select(abs(b) > 0x1p126F, 0.25F, 1.0F);
  const Expr scaled = machine.opaque(b * scale);
  return corrected_quotient(machine.opaque(a * scale), scaled, approximate_div(1, scaled),
                            abs(b) >= 1);
}

Expr remainder(const Machine& machine, Expr a, Expr b) {
  if (const auto divisor = literal(b); divisor && is_power_of_two(*divisor) && *divisor >= 1) {
    a = machine.opaque(a);
    return copy_sign(mul_add((a * (1 / *divisor)).apply(Op::Trunc), -*divisor, a), a);
  }
  const Shortcut shortcut =
      machine.target.fuses_multiply_add ? fused_remainder(a, b) : unfused_remainder(machine, a, b);
  const Replaceable rest(shortcut.value);
  a.builder().if_then(!shortcut.holds, [&] { rest.set(any_remainder(machine, a, b)); });
  return copy_sign(rest.get(), a);
}

}  // namespace cellwise::passes::math
