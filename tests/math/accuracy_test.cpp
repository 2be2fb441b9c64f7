// The tables of docs/accuracy.md, read from that page. CELLWISE_MATH_SAMPLES sets how many random
// operands each row gets.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "math/expression.hpp"

namespace cellwise::testing {
namespace {

constexpr float kSmallestNormal = std::numeric_limits<float>::min();

struct Row {
  std::string expression;
  std::vector<double> figures;
};

/// The rows that are an expression and this many figures.
std::vector<Row> published_rows(std::size_t figures) {
  std::vector<Row> rows;
  std::ifstream page("docs/accuracy.md");
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| `")) continue;
    const std::size_t end = line.find('`', 3);
    Row row{line.substr(3, end - 3)};
    std::erase(row.expression, '\\');
    std::istringstream rest(line.substr(end + 1));
    char bar = 0;
    for (double figure = 0; rest >> bar >> figure;) row.figures.push_back(figure);
    if (row.figures.size() == figures) rows.push_back(std::move(row));
  }
  return rows;
}

/// Where formulas change their ways, and where JavaScript has something to say.
std::vector<float> landmarks() {
  std::vector<float> values{kNan};
  for (const float value : {0.0F,          1e-45F,     1e-40F,   kSmallestNormal,
                            1e-30F,        0x1p-25F,   0x1p-12F, 0.1F,
                            0.49999997F,   0.5F,       0.625F,   0.99999994F,
                            1.0F,          1.0000001F, 1.5F,     1.5707964F,
                            2.0F,          2.5F,       3.0F,     3.1415927F,
                            7.0F,          50.0F,      87.0F,    88.7F,
                            89.4F,         104.0F,     127.9F,   128.0F,
                            1000.0F,       12800.0F,   0x1p17F,  8388607.5F,
                            8388609.0F,    0x1p24F,    0x1p31F,  3e9F,
                            0x1p32F,       1e10F,      1e30F,    0x1p127F,
                            3.4028235e38F, kInfinity}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

float random_operand(std::mt19937& random) {
  const auto word = static_cast<std::int32_t>(random());
  const float unit = static_cast<float>(word) * 0x1p-31F;
  const auto scale = static_cast<int>(random() % 24);
  switch (random() % 6) {
    case 0: return std::bit_cast<float>(word);
    case 1: return std::round(unit * 100);
    case 2: return 1 + std::ldexp(unit, -scale);
    case 3: return static_cast<float>(std::round(std::ldexp(unit, scale)) * 1.5707963267948966);
    default: return std::ldexp(unit, scale - 8);
  }
}

Operands wide_operands() {
  Operands operands;
  for (const float x : landmarks()) {
    for (const float y : landmarks()) operands.add(x, y);
  }
  const char* samples = std::getenv("CELLWISE_MATH_SAMPLES");
  std::mt19937 random(1);
  for (int i = samples != nullptr ? std::stoi(samples) : 30000; i > 0; --i) {
    const float x = random_operand(random);
    operands.add(x, random_operand(random));
  }
  return operands;
}

/// How many floats apart. A wrong NaN or sign, even a zero's, is as far as can be.
double distance(float actual, float expected) {
  if (is_same(actual, expected)) return 0;
  if (std::isnan(actual) || std::isnan(expected) ||
      std::signbit(actual) != std::signbit(expected)) {
    return kInfinity;
  }
  return std::abs(std::bit_cast<std::int32_t>(actual) - std::bit_cast<std::int32_t>(expected));
}

bool is_subnormal(float x) { return std::fpclassify(x) == FP_SUBNORMAL; }
bool is_ordinary(float x) { return std::isfinite(x) && x != 0; }

class Accuracy : public DeviceTest {
 protected:
  static bool on_gpu() { return GetParam() != "reference" && !GetParam().starts_with("cpu"); }
  static double published_bound(const Row& row) { return row.figures[on_gpu() ? 1 : 0]; }

  /// Zeros, infinities and NaNs that come of such operands must be exact.
  static void expect_within(double bound, const std::string& expression, const Operands& operands,
                            MathMode math) {
    const auto given =
        unless_refused([&] { return evaluate(device(), expression, operands, math); });
    if (!given) return;
    const std::vector<float>& actual = *given;
    const std::vector<float> expected = evaluate(reference(), expression, operands, math);
    const std::size_t components = expected.size() / operands.x.size();
    double worst = 0;
    std::size_t where = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const float x = operands.x[i / components];
      const float y = operands.y[i / components];
      const bool flushed =
          actual[i] == 0 && std::abs(expected[i]) < kSmallestNormal * 1.0001F && expected[i] != 0;
      if (on_gpu() && (is_subnormal(x) || is_subnormal(y) || is_subnormal(expected[i]) || flushed))
        continue;
      if (math == MathMode::Fast && !(is_ordinary(x) && is_ordinary(y) && is_ordinary(expected[i])))
        continue;
      double error = distance(actual[i], expected[i]);
      if (error > 0 && !is_ordinary(x) && !is_ordinary(expected[i])) error = kInfinity;
      if (error > worst) std::tie(worst, where) = std::pair(error, i);
    }
    EXPECT_LE(worst, bound) << fmt::format(
        "{} {} for x = {}, y = {} gives {} in component {}, not {}", expression, name_of(math),
        operands.x[where / components], operands.y[where / components], actual[where],
        where % components, expected[where]);
  }

  static void expect_table(MathMode math) {
    const std::vector<Row> rows = published_rows(2);
    ASSERT_GT(rows.size(), 40U) << "run this in the root of the checkout";
    const Operands operands = wide_operands();
    for (const Row& row : rows) expect_within(published_bound(row), row.expression, operands, math);
  }
};

std::vector<std::string> compiled_devices() {
  std::vector<std::string> names = device_names_with_narrow_cpus();
  std::erase(names, "reference");
  return names;
}

INSTANTIATE_TEST_SUITE_P(, Accuracy, ::testing::ValuesIn(compiled_devices()), device_label);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Accuracy);

TEST_P(Accuracy, HoldsByDefault) { expect_table(MathMode::Default); }
TEST_P(Accuracy, HoldsUnderStrict) { expect_table(MathMode::Strict); }

TEST_P(Accuracy, HoldsUnderFast) {
  if (!on_gpu()) return expect_table(MathMode::Fast);
  const std::vector<Row> rows = published_rows(4);
  ASSERT_GT(rows.size(), 5U);
  for (const auto& [expression, figures] : rows) {
    const double low = figures[0];
    const double high = figures[1];
    std::mt19937 random(1);
    const auto draw = [&] {
      const double t = (static_cast<double>(random()) + 0.5) * 0x1p-32;
      return static_cast<float>(low > 0 ? low * std::pow(high / low, t) : std::lerp(low, high, t));
    };
    Operands operands;
    std::generate_n(std::back_inserter(operands.x), 20000, draw);
    std::generate_n(std::back_inserter(operands.y), 20000, draw);
    const std::vector<float> expected = evaluate(reference(), expression, operands, MathMode::Fast);
    const std::vector<float> actual = evaluate(device(), expression, operands, MathMode::Fast);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], std::max(figures[2] * std::abs(expected[i]), figures[3]))
          << expression << " for x = " << operands.x[i] << ", y = " << operands.y[i];
    }
  }
}

// A constant operand chooses other formulas, and invites a driver to simplify them.
TEST_P(Accuracy, HoldsWithAConstantOperand) {
  const Operands operands = wide_operands();
  const double division = on_gpu() ? 3 : 0;
  const std::vector<std::pair<std::string, double>> cases{
      {"[x / 7, x / -100, x / 0.3, x / 3e38]", division},
      {"[1 / x, -1 / x, 21 / x, 1e38 / x]", division},
      {"[x / 4, x / 0.5, x / 0, x / Infinity]", 0},
      {"[x % 1, x % 8, x % 7, x % 0.3]", 0},
      {"[x % 0, x % Infinity, 1e30 % x, x % -2]", 0},
      {"[Math.min(x, 0), Math.min(-0, x), Math.max(x, 0), Math.max(-0, x)]", 0},
      {"[Math.min(Math.max(x, 0), 1), Math.max(x, NaN), Math.min(x, Infinity), Math.max(3, x)]", 0},
      {"[x ** 0, x ** 1, x ** -2, x ** 2.2]", 1},
      {"[10 ** x, (-2) ** x, 1 ** x, 0 ** x]", 1},
      {"[Math.atan2(x, 1), Math.atan2(0, x), Math.hypot(x, 1), Math.hypot(x, 0)]",
       on_gpu() ? 5 : 3},
  };
  for (const auto& [expression, bound] : cases) {
    expect_within(bound, expression, operands, MathMode::Default);
    expect_within(bound, expression, operands, MathMode::Strict);
  }
}

TEST_P(Accuracy, ComparisonsKnowNan) {
  for (const MathMode math : {MathMode::Default, MathMode::Strict}) {
    for (const char* expression :
         {"[x < y ? 1 : 0, x <= y ? 1 : 0, x === y ? 1 : 0, x !== y ? 1 : 0]",
          "[!(x < y) ? 1 : 0, !(x >= y) ? 1 : 0, x !== x ? 1 : 0, x <= x ? 1 : 0]",
          "[x < y ? x : y, x > y ? x : y, x < 0 ? 0 : x, x > 0 ? x : 0]",
          "[isNaN(x) ? 1 : 0, isFinite(x) ? 1 : 0, x ? 1 : 0, x <= Infinity ? 1 : 0]"}) {
      expect_within(0, expression, wide_operands(), math);
    }
  }
}

TEST_P(Accuracy, ASelectionIsNoMinimum) {
  if (on_gpu()) GTEST_SKIP() << "a shader may lose the sign of a zero";
  Operands operands = wide_operands();
  operands.add(std::numeric_limits<float>::signaling_NaN());
  for (const char* expression :
       {"[x < 0 ? x : 0, x > -0 ? x : -0, x < 1 ? x : 1, x >= 1 ? x : 1]",
        "[!(x < 0) ? 0 : x, 0 < x ? 0 : x, Math.min(x, 0), Math.max(x, -0)]"}) {
    expect_within(0, expression, operands, MathMode::Default);
  }
}

// A driver may take the two forms of an operation on the same operands to be one.
TEST_P(Accuracy, SignedAndUnsignedFormsStayApart) {
  for (const char* expression :
       {"[x | 0, x >>> 0, x >> y, x >>> y | 0]",
        "[(x | 0) < (y | 0), x >>> 0 < y >>> 0, (x | 0) <= (y | 0), x >>> 0 <= y >>> 0]",
        "[Math.min(x | 0, y | 0), Math.min(x >>> 0, y >>> 0) | 0, Math.max(x | 0, y | 0), "
        "Math.max(x >>> 0, y >>> 0) | 0]"}) {
    expect_within(0, expression, wide_operands(), MathMode::Default);
  }
}

TEST_P(Accuracy, StrictKeepsEveryRounding) {
  for (const char* expression :
       {"[(x + y) - x, x * 0, x - x, x + 0]", "[x * y + 1, (x + 1) + 2, x * 3 * 5, x * 3 + x * 5]",
        "[1 - x * y, 1 - x * 3, -(x * y) + 1, (x - 1) - 2]"}) {
    expect_within(0, expression, wide_operands(), MathMode::Strict);
  }
}

}  // namespace
}  // namespace cellwise::testing
