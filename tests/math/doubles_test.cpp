// The table of docs/accuracy.md for float64, against the interpreter, which uses the C library.

#include <gtest/gtest.h>

#include <bit>
#include <cellwise/cellwise.hpp>
#include <cmath>
#include <fstream>
#include <limits>
#include <numbers>
#include <random>
#include <regex>

#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

using Doubles = DeviceTest;
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Doubles);
INSTANTIATE_TEST_SUITE_P(, Doubles, ::testing::ValuesIn(devices_with_64_bits()), device_label);

struct DoublePairs {
  std::vector<double> x, y;
};

/// Every pair of special values, and then pairs of many sizes.
DoublePairs double_pairs() {
  using Limits = std::numeric_limits<double>;
  std::vector<double> special{0,
                              0.5,
                              1,
                              1.5,
                              2,
                              3,
                              10,
                              27,
                              1000,
                              0x1p31,
                              0x1p32,
                              0x1p53,
                              1e22,
                              1e300,
                              709.78,
                              710.4,
                              745.1,
                              1074,
                              0x1.fffffffffffffp-2,
                              0x1.0000000000001p0,
                              std::numbers::pi,
                              Limits::min(),
                              Limits::max(),
                              Limits::denorm_min(),
                              Limits::infinity(),
                              Limits::quiet_NaN()};
  for (const double each : std::vector(special)) special.push_back(-each);
  DoublePairs all;
  for (const double x : special) {
    for (const double y : special) {
      all.x.push_back(x);
      all.y.push_back(y);
    }
  }
  std::mt19937_64 bits(1);
  const auto draw = [&] {
    const double fraction = std::ldexp(static_cast<double>(static_cast<std::int64_t>(bits())), -63);
    switch (bits() % 6) {
      case 0: return std::bit_cast<double>(bits());
      case 1: return 1 + std::ldexp(fraction, -static_cast<int>(bits() % 50));
      case 2: return std::round(fraction * 1e5) * (std::numbers::pi / 2);
      case 3: return std::ldexp(fraction, static_cast<int>(bits() % 100) - 50);
      default: return std::ldexp(fraction, static_cast<int>(bits() % 11));
    }
  };
  const char* wanted = std::getenv("CELLWISE_RANDOM_COUNT");
  for (int i = wanted != nullptr ? std::stoi(wanted) : 4000; i > 0; --i) {
    all.x.push_back(draw());
    all.y.push_back(draw());
  }
  return all;
}

std::vector<double> in_doubles(const std::string& expression, const Device& device,
                               const DoublePairs& given, MathMode math = MathMode::Default) {
  const JsSource source{
      .text = "(a, b) => { const x = a[this.thread.x], y = b[this.thread.x]; return " + expression +
              "; }",
      .result = Storage::Float64};
  return js_kernel(source, {.math = math})(device.upload(given.x), device.upload(given.y))
      .read<double>();
}

/// A NaN, or a sign, that differs is as far as can be.
std::uint64_t steps_between(double a, double b) {
  if (std::isnan(a) && std::isnan(b)) return 0;
  if (std::isnan(a) || std::isnan(b) || std::signbit(a) != std::signbit(b)) return UINT64_MAX;
  const auto [low, high] =
      std::minmax({std::bit_cast<std::uint64_t>(a), std::bit_cast<std::uint64_t>(b)});
  return high - low;
}

TEST_P(Doubles, StayWithinThePublishedErrors) {
  const DoublePairs given = double_pairs();
  const std::regex row(R"(\| `(.*)` \| (\d+) \|)");
  std::ifstream page("docs/accuracy.md");
  int rows = 0;
  bool is_in_section = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) is_in_section = line == "## Float64";
    std::smatch match;
    if (!is_in_section || !std::regex_match(line, match, row)) continue;
    std::string expression = match[1];
    std::erase(expression, '\\');
    const std::vector<double> expected = in_doubles(expression, reference(), given);
    const MathMode math = rows++ % 2 == 0 ? MathMode::Default : MathMode::Strict;
    const std::vector<double> actual = in_doubles(expression, device(), given, math);
    std::size_t worst = 0;
    const auto error = [&](std::size_t i) {
      // A GPU may flush a subnormal float32.
      const bool is_flushed = GetParam() == "webgpu" && expression == "Math.fround(x)" &&
                              actual[i] == 0 &&
                              std::abs(expected[i]) < std::numeric_limits<float>::min();
      return is_flushed ? 0 : steps_between(actual[i], expected[i]);
    };
    for (std::size_t i = 0; i < actual.size(); ++i) worst = error(i) > error(worst) ? i : worst;
    EXPECT_LE(error(worst), std::stoul(match[2]))
        << expression << std::hexfloat << " of " << given.x[worst] << " and " << given.y[worst]
        << " is " << actual[worst] << ", not " << expected[worst];
  }
  EXPECT_GT(rows, 30);
}

TEST_P(Doubles, WholePowersAndTheirLogarithmsAreExact) {
  DoublePairs given;
  std::vector<double> powers;
  for (int base = 2; base <= 30; ++base) {
    for (std::int64_t power = 1, exponent = 0; power < 1LL << 53; power *= base) {
      given.x.push_back(base);
      given.y.push_back(static_cast<double>(exponent++));
      powers.push_back(static_cast<double>(power));
    }
  }
  EXPECT_EQ(in_doubles("x ** y", device(), given), powers);
  EXPECT_EQ(in_doubles("Math.log2(2 ** y)", device(), given), given.y);
  EXPECT_EQ(in_doubles("Math.log10(10 ** x)", device(), {{0, 3, 15, 22}, {0}}),
            (std::vector<double>{0, 3, 15, 22}));
}

TEST_P(Doubles, StrictRoundsAProductBeforeItIsSubtracted) {
  // The product is 1 + 2^-29 + 2^-60, whose last term a fused operation would keep.
  const DoublePairs given{{1 + 0x1p-30}, {1 + 0x1p-30}};
  EXPECT_EQ(in_doubles("1 - x * y", device(), given, MathMode::Strict)[0], -0x1p-29);
}

TEST_P(Doubles, TheNearestAngleToAQuarterTurnKeepsItsDigits) {
  // The C library is 8 units off here.
  if (GetParam() == "reference") return;
  EXPECT_EQ(in_doubles("Math.cos(x)", device(), {{0x1.6ac5b262ca1ffp849}, {0}})[0],
            -0x1.14ae72e6ba22fp-61);
}

}  // namespace
}  // namespace cellwise::testing
