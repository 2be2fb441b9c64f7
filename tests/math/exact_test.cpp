// Results that are the same on every device, `reference` included, and are known without it.

#include <random>

#include "math/expression.hpp"

namespace cellwise::testing {
namespace {

struct Examples {
  Operands operands;
  std::vector<float> results;

  void add(double x, double y, double result) {
    operands.add(static_cast<float>(x), static_cast<float>(y));
    results.push_back(static_cast<float>(result));
  }
};

class Exact : public DeviceTest {
 protected:
  static void expect(const std::string& expression, const Examples& examples) {
    for (const MathMode math : {MathMode::Default, MathMode::Strict}) {
      const std::vector<float> actual =
          unless_refused([&] {
            return evaluate(device(), expression, examples.operands, math);
          }).value_or(std::vector<float>());
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_TRUE(is_same(actual[i], examples.results[i])) << fmt::format(
            "{} {} for x = {}, y = {} gives {}, not {}", expression, name_of(math),
            examples.operands.x[i], examples.operands.y[i], actual[i], examples.results[i]);
      }
    }
  }

  /// Each is x, y and the result.
  static void expect(const std::string& expression,
                     std::initializer_list<std::array<double, 3>> rows) {
    Examples examples;
    for (const auto& [x, y, result] : rows) examples.add(x, y, result);
    expect(expression, examples);
  }
};

CELLWISE_ON_EVERY_MACHINE(Exact);

TEST_P(Exact, WholeQuotients) {
  Examples examples;
  for (int divisor = 1; divisor <= 300; ++divisor) {
    for (int quotient = -100; quotient <= 100; ++quotient)
      examples.add(quotient * divisor, divisor, quotient);
  }
  std::mt19937 random(1);
  for (int i = 0; i < 50000; ++i) {
    const int bits = 1 + i % 23;
    const double divisor = std::ldexp(1 + random() % (1 << bits), i % 7 == 0 ? 50 : 0);
    const double quotient = std::ldexp(1 + random() % (1 << (24 - bits)), i % 5 == 0 ? 50 : 0);
    examples.add(quotient * divisor, -divisor, -quotient);
  }
  examples.add(0x1.8p127, 0x1.8p126, 2);
  expect("x / y", examples);
  expect("Math.floor(x / y)", examples);
}

TEST_P(Exact, WholeQuotientsByAConstant) {
  for (const int divisor : {7, 41, 255, 4099}) {
    Examples examples;
    for (int quotient = 0; quotient < (1 << 24) / divisor; quotient += 1 + quotient / 2000) {
      examples.add(quotient * divisor, 0, quotient);
    }
    expect(fmt::format("x / {}", divisor), examples);
  }
}

TEST_P(Exact, Remainders) {
  expect("x % y", {{5.5, 2, 1.5},
                   {-5.5, 2, -1.5},
                   {5.5, -2, 1.5},
                   {-4, 2, -0.0},
                   {21, 7, 0},
                   {0x1p100, 3, 1},
                   {0x1p127, 7, 2},
                   {3, kInfinity, 3},
                   {kInfinity, 3, kNan},
                   {3, 0, kNan},
                   {-0.0, 3, -0.0}});
}

TEST_P(Exact, RootsOfPerfectPowers) {
  Examples squares;
  Examples cubes;
  for (int root = 0; root <= 4096; ++root) squares.add(root * root, 0, root);
  for (int root = -256; root <= 256; ++root) cubes.add(root * root * root, 0, root);
  expect("Math.sqrt(x)", squares);
  expect("Math.cbrt(x)", cubes);
  expect("Math.hypot(x, y)",
         {{3, 4, 5}, {-5, 12, 13}, {0x3p100, 0x4p100, 0x5p100}, {kNan, kInfinity, kInfinity}});
}

TEST_P(Exact, WholePowersAndTheirLogarithms) {
  Examples powers;
  for (int base = -4096; base <= 4096; ++base) {
    double power = 1;
    for (int n = 0; n <= 24 && std::abs(power) <= 0x1p24; ++n, power *= base)
      powers.add(base, n, power);
  }
  expect("Math.pow(x, y)", powers);

  Examples of_two;
  Examples exponents;
  Examples of_ten;
  for (int n = -126; n <= 127; ++n) of_two.add(std::ldexp(1, n), 0, n);
  for (int n = -126; n <= 127; ++n) exponents.add(n, 0, std::ldexp(1, n));
  for (int n = 0; n <= 10; ++n) of_ten.add(std::pow(10, n), 0, n);
  expect("Math.log2(x)", of_two);
  expect("2 ** x", exponents);
  expect("Math.log10(x)", of_ten);
}

TEST_P(Exact, EdgesOfPow) {
  expect("Math.pow(x, y)", {{kNan, 0, 1},
                            {1, kNan, kNan},
                            {1, kInfinity, kNan},
                            {-1, -kInfinity, kNan},
                            {-8, 0.5, kNan},
                            {-0.0, 3, -0.0},
                            {-0.0, -3, -kInfinity},
                            {0, -2, kInfinity},
                            {-kInfinity, 0.5, kInfinity},
                            {-kInfinity, -3, -0.0},
                            {0.5, kInfinity, 0},
                            {-1, 0x1p40, 1},
                            {-2, -2, 0.25}});
}

TEST_P(Exact, EdgesOfRounding) {
  expect("Math.round(x)", {{0.5, 0, 1},
                           {2.5, 0, 3},
                           {-2.5, 0, -2},
                           {-0.5, 0, -0.0},
                           {0.49999997, 0, 0},
                           {8388609, 0, 8388609},
                           {kNan, 0, kNan},
                           {-kInfinity, 0, -kInfinity}});
  expect("x | 0",
         {{-1.9, 0, -1}, {0x1p31, 0, -0x1p31}, {0x1p32 + 512, 0, 512}, {1e30, 0, 0}, {kNan, 0, 0}});
  expect("Math.min(x, y)", {{0, -0.0, -0.0}, {-0.0, 0, -0.0}, {1, kNan, kNan}, {kNan, 1, kNan}});
  expect("Math.max(x, y)", {{0, -0.0, 0}, {-0.0, 0, 0}, {1, kNan, kNan}, {kNan, 1, kNan}});
}

TEST_P(Exact, Limits) {
  expect("Math.tanh(x)", {{50, 0, 1}, {-1e30, 0, -1}, {-0.0, 0, -0.0}, {kNan, 0, kNan}});
  expect("Math.exp(x)", {{0, 0, 1}, {-kInfinity, 0, 0}, {-200, 0, 0}, {89, 0, kInfinity}});
  expect("Math.log(x)",
         {{1, 0, 0}, {-0.0, 0, -kInfinity}, {-1, 0, kNan}, {kInfinity, 0, kInfinity}});
  expect("Math.cos(x)", {{0, 0, 1}, {kInfinity, 0, kNan}});
}

}  // namespace
}  // namespace cellwise::testing
