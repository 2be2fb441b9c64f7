// Whole literals and arguments past 32 bits, against the same arithmetic in doubles.

#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "cellwise/js_kernel.hpp"
#include "support/devices.hpp"

namespace cellwise {
namespace {

using WideNumbers = testing::DeviceTest;
CELLWISE_ON_EVERY_DEVICE(WideNumbers);

using Exact = std::function<double(double t, double u)>;

double low_bits(double whole) {
  return static_cast<std::int32_t>(static_cast<std::int64_t>(whole));
}

/// In terms of `t`, which is the first number plus the cell's x, and `u`, which is the second.
const std::vector<std::pair<std::string, Exact>> kFormulas{
    {"t % 1000", [](double t, double) { return std::fmod(t, 1000); }},
    {"t & 0xffff", [](double t, double) { return static_cast<int>(low_bits(t)) & 0xffff; }},
    {"t | 0", [](double t, double) { return low_bits(t); }},
    {"Math.floor(t / 1000) % 60",
     [](double t, double) { return std::fmod(std::floor(t / 1000), 60); }},
    {"Math.ceil(t / -7) % 1000",
     [](double t, double) { return std::fmod(std::ceil(t / -7), 1000); }},
    {"(t - t % 1000) / 1000 % 60",
     [](double t, double) { return std::fmod(std::trunc(t / 1000), 60); }},
    {"t % 4294967291", [](double t, double) { return std::fmod(t, 4294967291); }},
    {"t % u", [](double t, double u) { return std::fmod(t, u); }},
    {"Math.floor(t / u)", [](double t, double u) { return std::floor(t / u); }},
    {"(t - u) % 1000", [](double t, double u) { return std::fmod(t - u, 1000); }},
};

std::vector<std::int32_t> expected(const Exact& exact, double first, double second) {
  std::vector<std::int32_t> cells(4);
  for (int x = 0; x < 4; ++x)
    cells[x] = static_cast<std::int32_t>(low_bits(exact(first + x, second)));
  return cells;
}

JsKernel integer_kernel(const std::string& text, const Device& device) {
  return js_kernel({.text = text, .result = Storage::Int32}).on(device).over(4);
}

TEST_P(WideNumbers, ArgumentsKeepTheirLowBits) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto draw = [&](int bits) {
    const auto size = static_cast<double>((random() >> (64 - bits)) + (1ULL << 32));
    return random() % 4 == 0 ? -size : size;
  };
  for (const auto& [formula, exact] : kFormulas) {
    const JsKernel kernel = integer_kernel(
        "(first, u) => { const t = first + this.thread.x; return " + formula + " }", device());
    for (int trial = 0; trial < 60; ++trial) {
      const double u = draw(30 + trial % 11);
      // Next to a multiple of u, an estimate of the quotient is most easily off by one.
      const double t = trial % 3 == 0 ? u * (trial + 1) - 2 : draw(32 + trial % 18);
      ASSERT_EQ(kernel(t, u).read<std::int32_t>(), expected(exact, t, u))
          << formula << " of " << std::to_string(t) << " and " << std::to_string(u);
    }
  }
}

TEST_P(WideNumbers, LiteralsKeepTheirLowBits) {
  for (const auto& [formula, exact] : kFormulas) {
    const JsKernel kernel =
        integer_kernel("() => { const t = 1700000039998 + this.thread.x, u = 86400000000; return " +
                           formula + " }",
                       device());
    EXPECT_EQ(kernel().read<std::int32_t>(), expected(exact, 1700000039998, 86400000000))
        << formula;
  }
}

TEST_P(WideNumbers, CloseOnesHaveAnExactDifference) {
  const JsKernel kernel =
      js_kernel("(now, span) => [now - span[0], now - 1700000000000, now < span[1], span[2]]");
  const Argument span(std::vector<double>{1700000000001, 1700000000124, 0.5});
  EXPECT_THAT(kernel.on(device()).over(1)(1700000000123, span).read<float>(),
              ::testing::ElementsAre(122, 123, 1, 0.5));
}

/// On gles20 too, which refuses whatever needs the bits.
TEST_P(WideNumbers, AMereMagnitudeIsAFloat) {
  const JsKernel kernel = js_kernel(R"((mass) => {
    let least = 1e12;
    for (let i = 1; i < mass / 1e14; i++) least = Math.min(least, i + this.thread.x);
    return [least, this.thread.x / 1e10];
  })");
  std::vector<float> cells;
  ASSERT_NO_THROW(cells = kernel.on(device()).over(2)(3.986e14).read<float>());
  EXPECT_THAT(cells, ::testing::ElementsAre(1, 0, 2, ::testing::FloatEq(1e-10F)));
}

}  // namespace
}  // namespace cellwise
