#pragma once

// Building blocks for the formulas in this folder. The formulas follow three rules:
// - A product and a sum may or may not be fused, so a product that has to be exact is one of
//   factors that `leading_bits` has shortened.
// - A shader compiler may apply any identity of real numbers, so a value that only makes sense
//   once rounded goes through `Machine::opaque`.
// - A shader compiler may assume that there are no NaNs, so special values are tested by their
// bits.
//
// The polynomials are minimax in the function's relative error (Lawson's algorithm). Coefficients
// were rounded to float one at a time, from the lowest degree, and the rest fitted again.

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>

#include "ir/expr.hpp"
#include "ir/target.hpp"

namespace cellwise::passes::math {

using ir::Expr;
using ir::Op;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kLargest = std::numeric_limits<float>::max();
inline constexpr float kSmallestNormal = std::numeric_limits<float>::min();

inline constexpr std::int32_t kSignBit = std::numeric_limits<std::int32_t>::min();
inline constexpr int kFractionBits = 23;
inline constexpr int kExponentBias = 127;

/// What the choice of a formula depends on.
struct Machine {
  ir::Target target;
  MathMode mode = MathMode::Default;

  bool fast() const { return mode == MathMode::Fast; }
  /// Whether to use a GPU's own instruction, despite its errors.
  bool trusts_hardware() const { return target.has_transcendentals && fast(); }

  /// An optimisation barrier: the same value, but no shader compiler can see how it was computed.
  /// For example, `opaque(x + 1) - 1` is not folded to `x`.
  Expr opaque(Expr x) const;
  Expr is_nan(Expr x) const;
};

inline Expr operator-(float a, Expr b) { return b.like(a) - b; }

inline Expr abs(Expr x) { return x.apply(Op::Abs); }
inline Expr bits(Expr x) { return x.apply(Op::Bitcast); }
inline Expr from_bits(Expr word) { return word.apply(Op::Bitcast); }
constexpr std::int32_t bits(float x) { return std::bit_cast<std::int32_t>(x); }
inline Expr to_float(Expr whole) { return whole.apply(Op::IntToFloat); }

/// For counts from 0 to 31.
Expr shl(Expr word, const auto& count) { return word.in_domain(Op::Shl, count); }
Expr shr(Expr word, const auto& count) { return word.in_domain(Op::Shr, count); }
Expr ushr(Expr word, const auto& count) { return word.in_domain(Op::UShr, count); }

Expr mul_add(Expr a, const auto& b, const auto& c) { return a.apply(Op::MulAdd, b, c); }
/// The machine's own division: on a GPU, within 2.5 ulp while the divisor is at most 2^126.
Expr approximate_div(Expr a, const auto& b) { return a.approximate(Op::Div, b); }
inline Expr approximate_div(float a, Expr b) { return approximate_div(b.like(a), b); }

inline Expr select(Expr condition, float if_true, Expr if_false) {
  return ir::select(condition, if_false.like(if_true), if_false);
}

inline Expr select(Expr condition, float if_true, float if_false) {
  return ir::select(condition, condition.like(if_true), if_false);
}

/// The bits of |x|, which are ordered as the magnitudes are, with NaN above infinity.
inline Expr magnitude(Expr x) { return bits(x) & ~kSignBit; }
inline Expr sign_bit(Expr x) { return bits(x) & kSignBit; }
inline Expr has_sign(Expr x) { return bits(x) < 0; }
/// |x| < limit, which is false for a NaN whatever the compiler assumes.
inline Expr is_within(Expr x, float limit) { return magnitude(x) < bits(limit); }
inline Expr is_finite(Expr x) { return is_within(x, kInfinity); }
inline Expr is_infinite(Expr x) { return equal(magnitude(x), bits(kInfinity)); }

/// `value`, negated where `x` has its sign bit set.
inline Expr times_sign(Expr value, Expr x) { return from_bits(bits(value) ^ sign_bit(x)); }
inline Expr copy_sign(Expr value, Expr x) { return from_bits(magnitude(value) | sign_bit(x)); }

/// `x` cut toward zero to `count` significant bits.
inline Expr leading_bits(Expr x, int count) {
  return from_bits(bits(x) & -(1 << (kFractionBits + 1 - count)));
}

/// `x`, which is not a NaN, rounded to `count` significant bits.
inline Expr rounded_bits(Expr x, int count) {
  return leading_bits(from_bits(bits(x) + (1 << (kFractionBits - count))), count);
}

/// The coefficients begin with the constant term.
Expr polynomial(Expr x, std::initializer_list<float> coefficients);

/// x + x^3 * polynomial(x^2).
Expr odd_polynomial(Expr x, std::initializer_list<float> coefficients);

/// The value of a Float constant.
std::optional<float> literal(Expr x);

/// A whole number near x * factor, whose magnitude is under 2^22.
struct Nearest {
  Nearest(const Machine& machine, Expr x, float factor, int offset = 0);

  /// Its low 22 bits are those of the number plus `offset`.
  Expr word;
  Expr value;
};

/// A Float or Int that a rarely taken slow path may overwrite.
class Replaceable {
 public:
  explicit Replaceable(Expr usual)
      : builder_(usual.builder()), variable_(builder_.variable(usual.type())) {
    set(usual);
  }

  void set(Expr value) const { builder_.set(variable_, value); }
  Expr get() const { return {builder_, builder_.get(variable_)}; }

 private:
  ir::Builder& builder_;
  int variable_;
};

}  // namespace cellwise::passes::math
