#pragma once

// Math functions on traced numbers and, for each component, on vectors. They are named as in
// <cmath>, and docs/accuracy.md gives their errors.

#include <limits>

#include "cellwise/trace/operators.hpp"

namespace cellwise {

/// The same 32 bits as another type.
template <StoredNumber T, Operand From>
auto bit_cast(const From& value) {
  using Number = detail::NumberOf<From>;
  static_assert(sizeof(T) == 4 && sizeof(Number) == 4, "bit_cast is for float, int32 and uint32");
  if constexpr (std::integral<T> == std::integral<Number>) {
    return cast<T>(value);
  } else {
    return detail::operate<Number, T>("bitcast", value);
  }
}

// clang-format off
auto floor(const Operand auto& x) { return detail::operate<float>("floor", x); }
auto ceil(const Operand auto& x) { return detail::operate<float>("ceil", x); }
auto trunc(const Operand auto& x) { return detail::operate<float>("trunc", x); }
/// Halves go to the even neighbour.
auto rint(const Operand auto& x) { return detail::operate<float>("round_even", x); }
auto sign(const Operand auto& x) { return detail::operate<float>("sign", x); }
auto sqrt(const Operand auto& x) { return detail::operate<float>("sqrt", x); }
auto rsqrt(const Operand auto& x) { return detail::operate<float>("inverse_sqrt", x); }
auto cbrt(const Operand auto& x) { return detail::operate<float>("cbrt", x); }
auto exp(const Operand auto& x) { return detail::operate<float>("exp", x); }
auto exp2(const Operand auto& x) { return detail::operate<float>("exp2", x); }
auto expm1(const Operand auto& x) { return detail::operate<float>("expm1", x); }
auto log(const Operand auto& x) { return detail::operate<float>("log", x); }
auto log2(const Operand auto& x) { return detail::operate<float>("log2", x); }
auto log10(const Operand auto& x) { return detail::operate<float>("log10", x); }
auto log1p(const Operand auto& x) { return detail::operate<float>("log1p", x); }
auto sin(const Operand auto& x) { return detail::operate<float>("sin", x); }
auto cos(const Operand auto& x) { return detail::operate<float>("cos", x); }
auto tan(const Operand auto& x) { return detail::operate<float>("tan", x); }
auto asin(const Operand auto& x) { return detail::operate<float>("asin", x); }
auto acos(const Operand auto& x) { return detail::operate<float>("acos", x); }
auto atan(const Operand auto& x) { return detail::operate<float>("atan", x); }
auto sinh(const Operand auto& x) { return detail::operate<float>("sinh", x); }
auto cosh(const Operand auto& x) { return detail::operate<float>("cosh", x); }
auto tanh(const Operand auto& x) { return detail::operate<float>("tanh", x); }
auto asinh(const Operand auto& x) { return detail::operate<float>("asinh", x); }
auto acosh(const Operand auto& x) { return detail::operate<float>("acosh", x); }
auto atanh(const Operand auto& x) { return detail::operate<float>("atanh", x); }
// clang-format on

auto atan2(const Operand auto& y, const Operand auto& x) {
  return detail::operate<float>("atan2", y, x);
}

auto hypot(const Operand auto& x, const Operand auto& y) {
  return detail::operate<float>("hypot", x, y);
}

auto pow(const Operand auto& x, const Operand auto& y) {
  return detail::operate<float>("pow", x, y);
}

auto fmod(const Operand auto& x, const Operand auto& y) {
  return detail::operate<float>("rem", x, y);
}

/// A NaN on either side gives NaN, for `max` too.
auto min(const Operand auto& a, const Operand auto& b) { return detail::arithmetic("min", a, b); }
auto max(const Operand auto& a, const Operand auto& b) { return detail::arithmetic("max", a, b); }

auto clamp(const Operand auto& x, const Operand auto& low, const Operand auto& high) {
  return cellwise::min(cellwise::max(x, low), high);
}

template <Operand T>
auto abs(const T& x) {
  if constexpr (std::is_unsigned_v<detail::Promoted<T>>) {
    return cast<std::uint32_t>(x);
  } else {
    return detail::operate<detail::Promoted<T>>("abs", x);
  }
}

auto copysign(const Operand auto& magnitude, const Operand auto& sign) {
  const auto bits = [](const auto& x) { return cellwise::bit_cast<std::uint32_t>(cast<float>(x)); };
  return cellwise::bit_cast<float>((bits(magnitude) & 0x7FFFFFFFU) | (bits(sign) & 0x80000000U));
}

/// Halves go away from zero.
auto round(const Operand auto& x) {
  return cellwise::copysign(detail::operate<float>("round", cellwise::abs(cast<float>(x))), x);
}

auto fract(const Operand auto& x) { return x - cellwise::floor(x); }

/// `a` where `t` is 0, and `b` where it is 1.
auto lerp(const Operand auto& a, const Operand auto& b, const Operand auto& t) {
  return a * (1.0F - cast<float>(t)) + b * cast<float>(t);
}

auto isnan(const Operand auto& x) { return detail::operate<float, bool>("is_nan", x); }

auto isinf(const Operand auto& x) {
  return cellwise::abs(cast<float>(x)) > std::numeric_limits<float>::max();
}

auto isfinite(const Operand auto& x) {
  return cellwise::abs(cast<float>(x)) <= std::numeric_limits<float>::max();
}

template <Operand T>
auto countl_zero(const T& x) {
  static_assert(!detail::kAnyHolds<float, T>, "a bit operation takes integers, not floats");
  return detail::operate<std::int32_t>("clz", x);
}

/// Uniform in [0, 1). It depends only on the seed, the cell, and how many that cell drew before.
inline Float random() { return Float(detail::record_random()); }

template <typename A, typename B, int N>
auto dot(const Vec<A, N>& a, const Vec<B, N>& b) {
  const auto products = detail::arithmetic("mul", a, b);
  auto sum = products[0];
  for (int i = 1; i < N; ++i) sum += products[i];
  return sum;
}

template <typename A, typename B>
auto cross(const Vec<A, 3>& a, const Vec<B, 3>& b) {
  return Vec<A, 3>{a.y, a.z, a.x} * Vec<B, 3>{b.z, b.x, b.y} -
         Vec<A, 3>{a.z, a.x, a.y} * Vec<B, 3>{b.y, b.z, b.x};
}

template <typename T, int N>
Float length(const Vec<T, N>& v) {
  const auto real = cast<float>(v);
  return cellwise::sqrt(cellwise::dot(real, real));
}

template <typename T, int N>
Vec<Float, N> normalize(const Vec<T, N>& v) {
  return v * (1.0F / cellwise::length(v));
}

template <int N>
Bool any(const Vec<Bool, N>& truths) {
  Bool result = truths[0];
  for (int i = 1; i < N; ++i) result |= truths[i];
  return result;
}

template <int N>
Bool all(const Vec<Bool, N>& truths) {
  return !cellwise::any(!truths);
}

}  // namespace cellwise
