#include "passes/numbers/number_range.hpp"

#include <array>

namespace cellwise::passes::numbers {
namespace {

using Kind = NumberRange::Kind;

/// The kind that a range contributes when it is joined with a range that is not whole.
Kind kind_among_floats(const NumberRange& range) {
  if (!range.is_whole()) return range.kind;
  const bool is_float = range.is_point() && static_cast<float>(range.low) == range.low;
  return range.is_large() && !is_float ? Kind::Mixed : Kind::Float;
}

/// Here 0 * infinity is 0, because an infinite bound stands for large finite numbers.
double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

/// A sum or product of bounds may overflow, but a lower bound must not become +infinity.
NumberRange saturated(double low, double high) {
  constexpr double kHuge = 0x1p200;
  return NumberRange::whole(low < -kHuge ? -kInfinity : std::min(low, kHuge),
                            high > kHuge ? kInfinity : std::max(high, -kHuge));
}

}  // namespace

NumberRange NumberRange::with_rounding_error(Kind kind, double low, double high) {
  constexpr double kMargin = 0x1p-16, kLargest = 0x1p120, kSmallest = 0x1p-120;
  if (!(std::max(-low, high) < kLargest)) return any(kind);
  // A device may flush a tiny number to zero.
  return {kind, low > 0 && low < kSmallest ? 0 : low - std::abs(low) * kMargin,
          high < 0 && high > -kSmallest ? 0 : high + std::abs(high) * kMargin};
}

NumberRange join(const NumberRange& a, const NumberRange& b) {
  NumberRange both = NumberRange::whole(std::min(a.low, b.low), std::max(a.high, b.high));
  if (a.is_whole() && b.is_whole()) {
    both.nonzero = a.excludes_zero() && b.excludes_zero() && !both.excludes_zero();
    return both;
  }
  both.kind = std::max(kind_among_floats(a), kind_among_floats(b));
  return both.is_bounded() ? both : NumberRange::any(both.kind);
}

NumberRange within(NumberRange range, double low, double high) {
  const double least = std::clamp(low, range.low, range.high);
  range.high = std::clamp(high, least, range.high);
  range.low = least;
  return range;
}

NumberRange widen(const NumberRange& before, NumberRange after) {
  constexpr std::array kThresholds{-kInfinity, kIntMin, -kLargestExactFloat, -1.0,    0.0,
                                   1.0,        0x1p16,  kLargestExactFloat,  kIntMax, kUintMax,
                                   kInfinity};
  if (after.low < before.low) after.low = *(std::ranges::upper_bound(kThresholds, after.low) - 1);
  if (after.high > before.high) after.high = *std::ranges::lower_bound(kThresholds, after.high);
  return after;
}

double last_below(const NumberRange& bound, bool is_strict) {
  if (bound.is_whole()) return bound.high - (is_strict ? 1 : 0);
  return std::floor(NumberRange::with_rounding_error(Kind::Float, bound.low, bound.high).high);
}

NumberRange operator-(const NumberRange& a) { return NumberRange::whole(-a.high, -a.low); }

NumberRange operator+(const NumberRange& a, const NumberRange& b) {
  return saturated(a.low + b.low, a.high + b.high);
}

NumberRange operator*(const NumberRange& a, const NumberRange& b) {
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return saturated(low, high);
}

}  // namespace cellwise::passes::numbers
