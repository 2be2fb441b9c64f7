#include "passes/numbers/fact.hpp"

#include <array>

namespace cellwise::passes::numbers {
namespace {

using Kind = Fact::Kind;

/// What a fact becomes in the company of one that is not whole.
Kind kind_among_floats(const Fact& fact) {
  if (!fact.is_whole()) return fact.kind;
  const bool is_float = fact.is_point() && static_cast<float>(fact.low) == fact.low;
  return fact.is_large() && !is_float ? Kind::Mixed : Kind::Float;
}

/// An infinite bound stands for numbers that are merely large.
double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

/// A sum or product of bounds may overflow, but a lower bound must not become +infinity.
Fact saturated(double low, double high) {
  constexpr double kHuge = 0x1p200;
  return Fact::whole(low < -kHuge ? -kInfinity : std::min(low, kHuge),
                     high > kHuge ? kInfinity : std::max(high, -kHuge));
}

}  // namespace

Fact Fact::about(Kind kind, double low, double high) {
  constexpr double kRoom = 0x1p-16, kLargest = 0x1p120, kSmallest = 0x1p-120;
  if (!(std::max(-low, high) < kLargest)) return any(kind);
  // A device may flush a tiny number to zero.
  return {kind, low > 0 && low < kSmallest ? 0 : low - std::abs(low) * kRoom,
          high < 0 && high > -kSmallest ? 0 : high + std::abs(high) * kRoom};
}

Fact join(const Fact& a, const Fact& b) {
  Fact both = Fact::whole(std::min(a.low, b.low), std::max(a.high, b.high));
  if (a.is_whole() && b.is_whole()) {
    both.nonzero = a.excludes_zero() && b.excludes_zero() && !both.excludes_zero();
    return both;
  }
  both.kind = std::max(kind_among_floats(a), kind_among_floats(b));
  return both.is_bounded() ? both : Fact::any(both.kind);
}

Fact within(Fact fact, double low, double high) {
  const double least = std::clamp(low, fact.low, fact.high);
  fact.high = std::clamp(high, least, fact.high);
  fact.low = least;
  return fact;
}

Fact widen(const Fact& before, Fact after) {
  constexpr std::array kStops{-kInfinity, kIntMin, -kLargestExactFloat, -1.0,    0.0,
                              1.0,        0x1p16,  kLargestExactFloat,  kIntMax, kUintMax,
                              kInfinity};
  if (after.low < before.low) after.low = *(std::ranges::upper_bound(kStops, after.low) - 1);
  if (after.high > before.high) after.high = *std::ranges::lower_bound(kStops, after.high);
  return after;
}

double last_below(const Fact& bound, bool is_strict) {
  if (bound.is_whole()) return bound.high - (is_strict ? 1 : 0);
  return std::floor(Fact::about(Kind::Float, bound.low, bound.high).high);
}

Fact operator-(const Fact& a) { return Fact::whole(-a.high, -a.low); }

Fact operator+(const Fact& a, const Fact& b) { return saturated(a.low + b.low, a.high + b.high); }

Fact operator*(const Fact& a, const Fact& b) {
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return saturated(low, high);
}

}  // namespace cellwise::passes::numbers
