#include "algorithms/complex.hpp"

#include <cmath>
#include <numbers>
#include <optional>

#include "ir/convert.hpp"

namespace cellwise::algorithms {
namespace {

using ir::Expr;
using ir::Op;
using Numbers = std::vector<Complex>;

Complex times_minus_i(Complex a) { return {a.imaginary, -a.real}; }

double angle_of(int k, int n) { return 2 * std::numbers::pi * (k % n) / n; }

/// Times e^(-2 pi i k / n). Quarter turns need no product.
Complex turned(Complex a, int k, int n) {
  for (; 4 * k >= n && n % 4 == 0; k -= n / 4) a = times_minus_i(a);
  if (k == 0) return a;
  return a * Complex{a.real.float_like(std::cos(angle_of(k, n))),
                     a.real.float_like(-std::sin(angle_of(k, n)))};
}

/// Results k and n - k share their products, as do the numbers at j and n - j.
Numbers odd_transform(const Numbers& x) {
  const auto n = static_cast<int>(x.size());
  Numbers results(n, x[0]);
  for (int k = 1; 2 * k < n; ++k) {
    results[0] = results[0] + (x[k] + x[n - k]);
    Complex even = x[0];
    std::optional<Complex> odd;
    for (int j = 1; 2 * j < n; ++j) {
      even = even + (x[j] + x[n - j]) * even.real.float_like(std::cos(angle_of(j * k, n)));
      const Complex term = (x[j] - x[n - j]) * even.real.float_like(std::sin(angle_of(j * k, n)));
      odd = odd ? *odd + term : term;
    }
    results[k] = even + times_minus_i(odd.value());
    results[n - k] = even - times_minus_i(odd.value());
  }
  return results;
}

}  // namespace

Complex root_of_unity(Expr k, Expr n, Storage storage) {
  // Whole quarter turns are taken off exactly, which leaves an angle of at most an eighth.
  const Expr quarters = (k * 4 + (n >> 1)).apply(Op::UDiv, n);
  const Expr share =
      convert(k * 4 - quarters * n, Storage::Int32, storage) / convert(n, Storage::Int32, storage);
  const Expr angle = share * share.float_like(-std::numbers::pi / 2);
  Complex root{angle.apply(Op::Cos), angle.apply(Op::Sin)};
  for (const int turns : {1, 2}) {
    const Complex further = turns == 1 ? times_minus_i(root) : Complex{-root.real, -root.imaginary};
    const Expr is_due = (quarters & turns).apply(Op::Ne, 0);
    root = {select(is_due, further.real, root.real),
            select(is_due, further.imaginary, root.imaginary)};
  }
  return root;
}

int least_factor(int number) {
  for (int factor = 2; factor <= number / factor; ++factor) {
    if (number % factor == 0) return factor;
  }
  return number;
}

Numbers small_transform(const Numbers& numbers) {
  const auto n = static_cast<int>(numbers.size());
  if (n == 2) return {numbers[0] + numbers[1], numbers[0] - numbers[1]};
  const int radix = n > 4 && n % 4 == 0 ? 4 : least_factor(n);
  if (radix == n) return odd_transform(numbers);

  const int length = n / radix;
  std::vector<Numbers> parts(radix);
  for (int i = 0; i < n; ++i) parts[i % radix].push_back(numbers[i]);
  for (Numbers& part : parts) part = small_transform(part);
  Numbers results = numbers;
  for (int k = 0; k < length; ++k) {
    Numbers column;
    for (int r = 0; r < radix; ++r) column.push_back(turned(parts[r][k], k * r, n));
    for (int q = 0; const Complex each : small_transform(column)) results[k + length * q++] = each;
  }
  return results;
}

}  // namespace cellwise::algorithms
