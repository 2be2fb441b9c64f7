// The circular functions, accurate over the whole range of floats, and their inverses.

#include <array>
#include <span>
#include <vector>

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

constexpr float kHalfPi = 0x1.921fb6p0F;

/// |x| = quadrant * pi/2 + rest, of which only the quadrant's last two bits are right.
struct Angle {
  Expr quadrant;
  Expr rest;
};

/// The upper word of a product of unsigned numbers, the first of which is under 2^24.
Expr multiply_high(Expr a, Expr b) {
  const Expr a_low = a & 0xFFFF;
  const Expr b_low = b & 0xFFFF;
  const Expr middle = a_low * ushr(b, 16) + ushr(a_low * b_low, 16);
  return ushr(a, 16) * ushr(b, 16) + ushr(middle, 16) +
         ushr(ushr(a, 16) * b_low + (middle & 0xFFFF), 16);
}

/// The 96 bits of 2/pi that begin `start` bits after those of a leading zero word.
std::array<Expr, 3> bits_of_two_over_pi(Expr start) {
  constexpr std::array<std::uint32_t, 8> kWords{0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                                0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
  std::vector<Expr> words;
  for (int i = 0; i < 4; ++i) {
    Expr word = start.like(static_cast<std::int32_t>(kWords[i]));
    for (int skipped = 1; skipped <= 4; ++skipped) {
      word = select(start < 32 * skipped, word, static_cast<std::int32_t>(kWords[i + skipped]));
    }
    words.push_back(word);
  }
  const auto aligned = [&](int i) {
    return shl(words[i], start & 31) | ushr(ushr(words[i + 1], 1), ~start & 31);
  };
  return {aligned(0), aligned(1), aligned(2)};
}

/// Payne and Hanek's reduction. Bits of 2/pi before the window only add whole turns.
Angle reduce_large(Expr x) {
  const Expr mantissa = (bits(x) & ((1 << kFractionBits) - 1)) | (1 << kFractionBits);
  const auto [first, second, third] = bits_of_two_over_pi(ushr(magnitude(x), kFractionBits) - 120);

  // Quarter turns, with 2 bits before the point and 62 after it.
  const Expr partial = mantissa * second;
  const Expr low = partial + multiply_high(mantissa, third);
  const Expr carry = select(low.apply(Op::ULt, partial), low.like(1), 0);
  // Both words are read as signed, so that neither cancels the other.
  const Expr high = mantissa * first + multiply_high(mantissa, second) + carry + ushr(low, 31);
  const Expr quadrant = ushr(high + (1 << 29), 30);

  const Expr rest = mul_add(to_float(high - shl(quadrant, 30)), kHalfPi * 0x1p-30F,
                            to_float(low) * (kHalfPi * 0x1p-62F));
  return {quadrant, select(is_finite(x), rest, kNan)};
}

/// Cody and Waite's reduction, with pi/2 in pieces whose first products are exact, up to a limit.
Angle reduce(const Machine& machine, Expr x) {
  static constexpr std::array kFusedPieces{kHalfPi, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
  static constexpr std::array kShortPieces{0x1.92p0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F};
  using Pieces = std::span<const float>;
  const float limit = machine.target.fuses_multiply_add ? 0x1p17F : 12800;

  x = machine.opaque(x);
  const Nearest n(machine, abs(x), 1 / kHalfPi);
  Expr near = abs(x);
  for (const float piece :
       machine.target.fuses_multiply_add ? Pieces(kFusedPieces) : Pieces(kShortPieces)) {
    near = machine.opaque(mul_add(n.value, -piece, near));
  }

  const Replaceable quadrant(n.word);
  const Replaceable rest(near);
  x.builder().if_then(!is_within(x, limit), [&] {
    const Angle large = reduce_large(x);
    quadrant.set(large.quadrant);
    rest.set(large.rest);
  });
  return {quadrant.get(), rest.get()};
}

Expr small_sin(Expr r) {
  return odd_polynomial(r, {-0.166666538F, 0.00833209511F, -0.000195055385F});
}

Expr small_cos(Expr r) {
  return polynomial(r * r, {1, -0.5F, 0.0416666418F, -0.00138871302F, 2.4412082e-05F});
}

Expr sin_of(Angle angle) {
  const Expr size =
      select(equal(angle.quadrant & 1, 0), small_sin(angle.rest), small_cos(angle.rest));
  return times_sign(size, from_bits(shl(angle.quadrant, 30)));
}

/// asin |x| where `!folded`, and else half of acos |x|.
struct Arcsine {
  Arcsine(const Machine& machine, Expr x) : folded(magnitude(x) > bits(0.5F)), angle(abs(x)) {
    const Expr a = machine.opaque(abs(x));
    const Expr square = select(folded, machine.opaque(1 - a) * 0.5F, a * a);
    const Expr sine = select(folded, square.approximate(Op::Sqrt), a);
    const Expr tail = polynomial(
        square, {0.166667521F, 0.0749530941F, 0.0454691648F, 0.0241846163F, 0.0421587341F});
    angle = mul_add(square * sine, tail, sine);
  }

  Expr folded;
  Expr angle;
};

/// The angle from 0 to pi/2 whose tangent, or where `steep` whose cotangent, is `ratio`.
Expr arctangent(Expr ratio, Expr steep) {
  const Expr angle =
      odd_polynomial(ratio, {-0.333331525F, 0.199937686F, -0.142110229F, 0.106658794F,
                             -0.0755194798F, 0.0432086922F, -0.0163659509F, 0.00292018848F});
  return select(steep, kHalfPi - angle, angle);
}

}  // namespace

Expr sin(const Machine& machine, Expr x) {
  if (machine.trusts_hardware()) return x.approximate(Op::Sin);
  return times_sign(sin_of(reduce(machine, x)), x);
}

Expr cos(const Machine& machine, Expr x) {
  if (machine.trusts_hardware()) return x.approximate(Op::Cos);
  const Angle angle = reduce(machine, x);
  return sin_of({angle.quadrant + 1, angle.rest});
}

Expr tan(const Machine& machine, Expr x) {
  if (machine.trusts_hardware())
    return approximate_div(x.approximate(Op::Sin), x.approximate(Op::Cos));
  const Angle angle = reduce(machine, x);
  const Expr even = equal(angle.quadrant & 1, 0);
  const Expr sine = small_sin(angle.rest);
  const Expr cosine = small_cos(angle.rest);
  return times_sign(approximate_div(select(even, sine, -cosine), select(even, cosine, sine)), x);
}

Expr asin(const Machine& machine, Expr x) {
  const Arcsine arc(machine, x);
  return times_sign(select(arc.folded, mul_add(arc.angle, -2, kHalfPi), arc.angle), x);
}

Expr acos(const Machine& machine, Expr x) {
  const Arcsine arc(machine, x);
  const Expr folded = select(has_sign(x), mul_add(arc.angle, -2, 2 * kHalfPi), arc.angle * 2);
  return select(arc.folded, folded, kHalfPi - times_sign(arc.angle, x));
}

Expr atan(const Machine& /*machine*/, Expr x) {
  const Expr steep = magnitude(x) > bits(1.0F);
  return times_sign(arctangent(select(steep, approximate_div(1, abs(x)), abs(x)), steep), x);
}

Expr atan2(const Machine& machine, Expr y, Expr x) {
  const Expr less = from_bits(min(magnitude(x), magnitude(y)));
  const Expr more = from_bits(max(magnitude(x), magnitude(y)));
  const Expr ratio =
      select(equal(less, 0), 0.0F, select(is_infinite(less), 1.0F, quotient(machine, less, more)));
  const Expr acute = arctangent(ratio, magnitude(y) > magnitude(x));
  const Expr angle = select(has_sign(x), 2 * kHalfPi - acute, acute);
  return select(machine.is_nan(more), kNan, times_sign(angle, y));
}

}  // namespace cellwise::passes::math
