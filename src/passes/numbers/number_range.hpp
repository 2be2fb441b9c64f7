#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kIntMin = -0x1p31, kIntMax = 0x1p31 - 1, kUintMax = 0x1p32 - 1;
/// A float holds every integer up to this exactly.
inline constexpr double kLargestExactFloat = 0x1p24;

/// The abstract value of the range analysis: bounds on a value, and whether it is an integer.
struct NumberRange {
  enum class Kind : std::uint8_t {
    Whole,
    Float,
    /// May be a large integer or a float. Examples are a variable that is assigned both, and an
    /// integer remainder that is NaN if the divisor is zero.
    Mixed,
    /// The result of +, - or * on a float and a large integer. It acts as a float, but also keeps
    /// its low 32 bits for `| 0` and `%`. That makes `(hash * 31 + text[i]) | 0` exact even if
    /// `text` is an array of floats.
    FloatWithLowBits,
  };

  Kind kind = Kind::Whole;
  /// Unless the kind is Whole, the bounds are both finite, which rules out NaN, or both infinite.
  double low = 0;
  double high = 0;
  /// The value is not zero, even though the bounds may enclose zero.
  bool nonzero = false;

  static NumberRange whole(double low, double high) { return {Kind::Whole, low, high}; }
  static NumberRange up_to(double high) { return whole(0, high); }
  static NumberRange any(Kind kind) { return {kind, -kInfinity, kInfinity}; }
  static NumberRange any_int() { return whole(kIntMin, kIntMax); }
  /// A range that is widened slightly, to allow for float rounding.
  static NumberRange with_rounding_error(Kind kind, double low, double high);

  bool is_whole() const { return kind == Kind::Whole; }
  bool may_be_exact() const { return kind == Kind::Whole || kind == Kind::Mixed; }
  bool is_point() const { return low == high; }
  bool is_bounded() const { return magnitude() < kInfinity; }
  bool lies_in(double least, double most) const { return least <= low && high <= most; }
  bool fits_int() const { return is_whole() && lies_in(kIntMin, kIntMax); }
  bool fits_uint() const { return is_whole() && lies_in(0, kUintMax); }
  bool excludes_zero() const { return nonzero || low > 0 || high < 0; }
  double magnitude() const { return std::max(-low, high); }

  /// Whether the value may be an integer that a float cannot hold exactly.
  bool is_large() const {
    return kind == Kind::Mixed || (is_whole() && magnitude() > kLargestExactFloat);
  }

  Representation representation() const {
    if (!is_whole()) return kind == Kind::Float ? Representation::Float : Representation::Mixed;
    return fits_int()    ? Representation::Int
           : fits_uint() ? Representation::Uint
                         : Representation::Wide;
  }

  NumberRange negated() const { return {kind, -high, -low, nonzero}; }

  friend bool operator==(const NumberRange&, const NumberRange&) = default;
};

/// The lattice join: a range that covers both.
NumberRange join(const NumberRange& a, const NumberRange& b);

/// Intersects the range with [low, high]. An empty result becomes the nearest bound instead. Such
/// code is unreachable, and treating it like any other lets more launches share a plan.
NumberRange within(NumberRange range, double low, double high);

/// Widening: moves each bound that has grown since `before` out to the next of a few thresholds.
NumberRange widen(const NumberRange& before, NumberRange after);

/// The greatest integer i for which `i < bound` may hold, or `i <= bound` if not strict.
double last_below(const NumberRange& bound, bool is_strict);

/// Interval arithmetic. These compute only bounds, and their result always has the kind Whole.
NumberRange operator-(const NumberRange& a);
NumberRange operator+(const NumberRange& a, const NumberRange& b);
NumberRange operator*(const NumberRange& a, const NumberRange& b);

}  // namespace cellwise::passes::numbers
