// x ** y, with enough extra precision that an integer power of an integer is exact.

#include <cmath>

#include "passes/math/formulas.hpp"

namespace cellwise::passes::math {
namespace {

/// Each multiplication adds to the error, so higher powers take the general way.
constexpr int kMostFactors = 8;

Expr whole_power(Expr x, int n) {
  if (n == 1) return x;
  const Expr root = whole_power(x, n / 2);
  return n % 2 == 0 ? root * root : root * root * x;
}

std::optional<Expr> constant_power(const Machine& machine, Expr x, float y) {
  if (y == -1) return quotient(machine, x.like(1), x);
  if (y == 0.5F) return select(is_infinite(x), kInfinity, from_bits(magnitude(sqrt(machine, x))));
  if (y < 1 || y > kMostFactors || y != std::trunc(y)) return std::nullopt;
  return whole_power(x, static_cast<int>(y));
}

/// |x| ** y, but for y = 0.
Expr power_of_magnitude(const Machine& machine, Expr x, Expr y) {
  if (machine.trusts_hardware()) return (y * abs(x).approximate(Op::Log2)).approximate(Op::Exp2);

  const Sum logarithm = extended_log(machine, abs(x));
  const Expr y_high = leading_bits(y, 12);
  const Expr low = mul_add(machine.opaque(y - y_high), logarithm.high, y * logarithm.low);
  const Expr power = extended_exp(machine, {y_high * logarithm.high, machine.opaque(low)});

  // This is a NaN just where JavaScript wants one, as for 1 ** Infinity.
  const Expr rough = machine.opaque(y) * machine.opaque(logarithm.high);
  const Expr beyond = select(machine.is_nan(rough), kNan, select(has_sign(rough), 0.0F, kInfinity));
  return select(is_within(rough, 120), power, beyond);
}

}  // namespace

Expr pow(const Machine& machine, Expr x, Expr y) {
  if (const std::optional<float> exponent = literal(y)) {
    if (const std::optional<Expr> power = constant_power(machine, x, *exponent)) return *power;
  }
  if (literal(x) == 2.0F) return exp2(machine, y);

  y = literal(y) ? y : machine.opaque(y);
  const Expr is_whole = equal(y.apply(Op::Trunc), y);
  const Expr is_odd = is_whole & ((y * 0.5F).apply(Op::Floor) < y * 0.5F);
  const Expr power = power_of_magnitude(machine, x, y);
  const Expr is_complex = (x < 0) & is_finite(x) & !is_whole;
  const Expr signed_power = select(is_odd, times_sign(power, x), power);
  return select(equal(y, 0), 1.0F, select(is_complex, kNan, signed_power));
}

}  // namespace cellwise::passes::math
