#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kIntMin = -0x1p31, kIntMax = 0x1p31 - 1, kUintMax = 0x1p32 - 1;
/// Every whole number up to this is a float.
inline constexpr double kLargestExactFloat = 0x1p24;

/// What is known of a value.
struct Fact {
  enum class Kind : std::uint8_t {
    Whole,
    Float,
    /// A large whole number that has met a float in a variable, or may be NaN after a division.
    Mixed,
    /// Made by + - * of a float and a large whole number. It is a float to all but `| 0` and `%`,
    /// which makes `(hash * 31 + text[i]) | 0` exact where `text` holds floats.
    Carried,
  };

  Kind kind = Kind::Whole;
  /// What is not whole has finite bounds, and is then no NaN, or has none.
  double low = 0;
  double high = 0;
  /// Says more than the bounds only where they enclose zero.
  bool nonzero = false;

  static Fact whole(double low, double high) { return {Kind::Whole, low, high}; }
  static Fact up_to(double high) { return whole(0, high); }
  static Fact any(Kind kind) { return {kind, -kInfinity, kInfinity}; }
  static Fact any_int() { return whole(kIntMin, kIntMax); }
  /// With room for the rounding of whatever computed it.
  static Fact about(Kind kind, double low, double high);

  bool is_whole() const { return kind == Kind::Whole; }
  bool may_be_exact() const { return kind == Kind::Whole || kind == Kind::Mixed; }
  bool is_point() const { return low == high; }
  bool is_bounded() const { return magnitude() < kInfinity; }
  bool lies_in(double least, double most) const { return least <= low && high <= most; }
  bool fits_int() const { return is_whole() && lies_in(kIntMin, kIntMax); }
  bool fits_uint() const { return is_whole() && lies_in(0, kUintMax); }
  bool excludes_zero() const { return nonzero || low > 0 || high < 0; }
  double magnitude() const { return std::max(-low, high); }

  /// Whether a float might lose some of a whole value.
  bool is_large() const {
    return kind == Kind::Mixed || (is_whole() && magnitude() > kLargestExactFloat);
  }

  Representation form() const {
    if (!is_whole()) return kind == Kind::Float ? Representation::Float : Representation::Mixed;
    return fits_int()    ? Representation::Int
           : fits_uint() ? Representation::Uint
                         : Representation::Wide;
  }

  Fact negated() const { return {kind, -high, -low, nonzero}; }

  friend bool operator==(const Fact&, const Fact&) = default;
};

/// Holds for whatever either holds for.
Fact join(const Fact& a, const Fact& b);

/// Keeps the nearest bound where nothing would be left: no code is reached with such a value, and
/// treating that code like any other lets more launches share a plan.
Fact within(Fact fact, double low, double high);

/// Moves the bounds that have grown since `before` out to the next of a few round numbers.
Fact widen(const Fact& before, Fact after);

/// The last whole number that is below some value of `bound`, or else not above it.
double last_below(const Fact& bound, bool is_strict);

/// These compute bounds only, and give a whole number.
Fact operator-(const Fact& a);
Fact operator+(const Fact& a, const Fact& b);
Fact operator*(const Fact& a, const Fact& b);

}  // namespace cellwise::passes::numbers
