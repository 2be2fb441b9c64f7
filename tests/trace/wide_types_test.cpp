// Numbers of 64 bits and floats of 16, against the host's own arithmetic.

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <numeric>

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace cw = cellwise;

namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

static_assert(!std::is_convertible_v<cw::Double, cw::Float> &&
              !std::is_convertible_v<cw::Int64, cw::Int>);
static_assert(std::is_convertible_v<cw::Float, cw::Double> &&
              std::is_convertible_v<cw::Int, cw::Int64>);
static_assert(std::same_as<decltype(cw::Float() * 0.1), cw::Float>);
static_assert(std::same_as<decltype(cw::Int() + std::size_t{1}), cw::Int>);
static_assert(std::same_as<decltype(cw::Float() * cw::Double()), cw::Double>);
static_assert(std::same_as<decltype(cw::Int64() * 0.5F), cw::Double>);
static_assert(std::same_as<decltype(cw::Uint() + cw::Traced<long long>()), cw::Int64>);

using WideTypes = cw::testing::DeviceTest;
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(WideTypes);
INSTANTIATE_TEST_SUITE_P(, WideTypes, ::testing::ValuesIn(cw::testing::devices_with_64_bits()),
                         cw::testing::device_label);
using HalfFloats = cw::testing::DeviceTest;
CELLWISE_ON_EVERY_DEVICE(HalfFloats);

const std::vector<int64_t> kLongs{0,
                                  1,
                                  -1,
                                  7,
                                  63,
                                  64,
                                  -1000003,
                                  INT32_MAX,
                                  int64_t{1} << 32,
                                  (int64_t{1} << 60) + (int64_t{1} << 36) + 1,
                                  INT64_MAX,
                                  INT64_MIN};

/// Compares a kernel with `on_host`, for every pair of the values.
template <typename T>
void expect_for_pairs(const cw::Device& device, const std::vector<T>& values, const auto& traced,
                      const auto& on_host) {
  const auto kernel =
      cw::kernel([&](cw::Cell cell, cw::In<T> a) { return traced(a[cell.y], a[cell.x]); });
  std::vector<decltype(on_host(T{}, T{}))> expected;
  for (const T a : values) {
    for (const T b : values) expected.push_back(on_host(a, b));
  }
  EXPECT_EQ(kernel.over({values.size(), values.size()})(device.upload(values)).read(), expected);
}

TEST_P(WideTypes, IntegersWrapAndNeverTrap) {
  const auto mix = [](auto a, auto b) {
    return (a * b + (a ^ ~b) - 0x1234567890ABCDEFULL) | (a < b);
  };
  const std::vector<uint64_t> words(kLongs.begin(), kLongs.end());
  expect_for_pairs(device(), words, mix,
                   [&](uint64_t a, uint64_t b) -> uint64_t { return mix(a, b); });
  expect_for_pairs(
      device(), words, [](auto a, auto b) { return a / b + a % b + (a >> b) + cw::max(a, b); },
      [](uint64_t a, uint64_t b) {
        return (b != 0 ? a / b + a % b : 0) + (a >> b % 64) + std::max(a, b);
      });
  expect_for_pairs(
      device(), kLongs,
      [](auto a, auto b) { return a / b ^ a % b ^ a >> b ^ cw::min(a, b) ^ a / 10; },
      [](int64_t a, int64_t b) {
        const int64_t divided = b == 0 ? 0 : b == -1 ? int64_t(0 - uint64_t(a)) : a / b ^ a % b;
        return divided ^ a >> (b & 63) ^ std::min(a, b) ^ a / 10;
      });
  expect_for_pairs(
      device(), words, [](auto a, auto b) { return cw::countl_zero(a << b); },
      [](uint64_t a, uint64_t b) { return std::countl_zero(a << b % 64); });
}

TEST_P(WideTypes, CastsRoundOnceAndSaturate) {
  const auto longs = device().upload(kLongs);
  EXPECT_EQ(cw::cast<float>(longs).read(), std::vector<float>(kLongs.begin(), kLongs.end()));
  EXPECT_EQ(cw::cast<double>(longs).read(), std::vector<double>(kLongs.begin(), kLongs.end()));
  EXPECT_EQ(cw::cast<int32_t>(longs).read(), std::vector<int32_t>(kLongs.begin(), kLongs.end()));
  const std::vector<uint64_t> words(kLongs.begin(), kLongs.end());
  EXPECT_EQ(cw::cast<float>(device().upload(words)).read(),
            std::vector<float>(words.begin(), words.end()));
  EXPECT_EQ(cw::cast<double>(device().upload({UINT32_MAX})).read()[0], 4294967295.0);
  EXPECT_EQ(cw::cast<int64_t>(device().upload({-5})).read()[0], -5);

  const auto reals = device().upload({-2.9, 3e9, 1e19, -1e300, std::nan("")});
  EXPECT_EQ(cw::cast<int32_t>(reals).read(), (std::vector{-2, INT32_MAX, INT32_MAX, INT32_MIN, 0}));
  EXPECT_EQ(cw::cast<uint32_t>(reals).read(),
            (std::vector<uint32_t>{0, 3000000000, UINT32_MAX, 0, 0}));
  EXPECT_EQ(cw::cast<int64_t>(reals).read(),
            (std::vector<int64_t>{-2, 3000000000, INT64_MAX, INT64_MIN, 0}));
  EXPECT_EQ(cw::cast<uint64_t>(reals).read(),
            (std::vector<uint64_t>{0, 3000000000, 10000000000000000000U, 0, 0}));
  // As a float, this would be a tie.
  EXPECT_EQ(float{cw::cast<cw::Float16>(device().upload({1 + 0x1p-11 + 0x1p-40})).read()[0]},
            1 + 0x1p-10F);
}

TEST_P(WideTypes, ArgumentsAndLiteralsKeepEveryBit) {
  const auto echo = cw::kernel([](cw::Cell, cw::Int64 a, cw::Uint64 b,
                                  cw::Double2 c) { return std::tuple(a, b, c.x * 0.1 + c.y); },
                               {.math = cw::MathMode::Strict})
                        .on(device())
                        .over(1);
  for (const int64_t each : kLongs) {
    const auto [a, b, c] = echo(each, uint64_t(each), std::array{1.0 / 3, 1e-17});
    EXPECT_EQ(a.read()[0], each);
    EXPECT_EQ(b.read()[0], uint64_t(each));
    EXPECT_EQ(c.read()[0], 0x1.1111111111112p-5);
  }
  cw::testing::expect_error<cw::ArgumentError>(
      [&] { echo(uint64_t{1} << 63, 0, std::array{0, 0}); }, {"one int64"});
}

TEST_P(WideTypes, LoopsLocalArraysAndStagesHoldDoubles) {
  std::vector<double> values(40 * 300);
  for (int i = 0; double& each : values) each = 1 + 0x1p-40 * (i++ % 97);
  const auto share = cw::kernel([](cw::Cell cell, cw::In<double, 2> a) {
    cw::Double sum = 0;
    for (cw::Int k : cw::range(a.extent(1))) sum += a(cell.y, k);
    cw::Local<double, 100> window;
    window.set(cell.x % 100, a(cell.y, cell.x));
    return sum - window[cell.x];
  });
  const std::vector<double> result = share(device().upload(values, {40, 300})).read();
  for (int i = 0; i < std::ssize(values); i += 7) {
    const auto row = values.begin() + i / 300 * 300;
    ASSERT_EQ(result[i], std::accumulate(row, row + 300, 0.0) - (i % 300 < 100 ? values[i] : 0))
        << i;
  }
}

TEST_P(WideTypes, AlgorithmsAndPipelinesKeepTheType) {
  std::vector<int64_t> counts(10'000);
  std::iota(counts.begin(), counts.end(), int64_t{1} << 40);
  const auto longs = device().upload(counts);
  const cw::Array<double> reals = cw::cast<double>(longs.reshaped(5000 * 2));
  std::vector<int64_t> totals(counts.size());
  std::partial_sum(counts.begin(), counts.end(), totals.begin());
  EXPECT_EQ(cw::sum(longs).read()[0], totals.back());
  EXPECT_EQ(cw::inclusive_scan(longs).read(), totals);
  EXPECT_EQ(cw::argmax(reals).read()[0], 9999);
  EXPECT_EQ(cw::max(device().upload({uint64_t{3}, UINT64_MAX})).read()[0], UINT64_MAX);
  EXPECT_EQ(cw::reduce(reals, [](cw::Double a, cw::Double b) { return cw::max(a, b); }).read()[0],
            double(counts.back()));
  EXPECT_EQ(
      cw::compact(longs, [](cw::Int64 n) { return n % 10'000 == 0; }).values.read()[0] % 10'000, 0);

  const auto less =
      cw::kernel([](cw::Cell cell, cw::In<double> a, cw::Int64 n) { return a[cell.x] - n; });
  const auto total =
      cw::pipeline([&](const cw::Array<double>& a, int64_t n) { return cw::sum(less(a, n)); });
  EXPECT_EQ(total(reals, counts[0]).read()[0], 9999 * 5000);
}

TEST_P(WideTypes, AreSortedAndCounted) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const cw::Array<double> reals =
      device().upload({std::nan(""), 1 + 0x1p-40, 0.0, -kInfinity, 1.0, -0.0, -1 - 0x1p-40, -1.0});
  EXPECT_EQ(cw::argsort(reals).read(), (std::vector{3, 6, 7, 2, 5, 4, 1, 0}));
  EXPECT_EQ(cw::argsort(reals, cw::Order::Descending).read(),
            (std::vector{0, 1, 4, 2, 5, 7, 6, 3}));
  EXPECT_EQ(cw::histogram(reals, 2, -1, 1).read(), (std::vector{1, 3}));

  constexpr int64_t kFar = int64_t{1} << 32;
  const cw::Array<int64_t> longs = device().upload<int64_t>({kFar, 1, -kFar + 1, 1, 0});
  const auto [keys, values] = cw::sort(longs, device().upload({1, 2, 3, 4, 5}));
  EXPECT_EQ(keys.read(), (std::vector<int64_t>{-kFar + 1, 0, 1, 1, kFar}));
  EXPECT_EQ(values.read(), (std::vector{3, 5, 2, 4, 1}));
  EXPECT_EQ(cw::bincount(longs, 3).read(), (std::vector{1, 2, 0}));
  if (device().name() == "webgpu") return;
  EXPECT_EQ(cw::scatter_add(longs, device().upload({9.0, 1.0, 9.0, 0x1p-40, 3.0}), 2).read(),
            (std::vector{3.0, 1 + 0x1p-40}));
}

TEST_P(WideTypes, JavaScriptNeedsDoublePrecisionForThem) {
  const std::string text = "(a, n) => (a[0] * n + 2 ** 40) % 1000003 / 7";
  const auto a = device().upload({int64_t{123456789012}});
  const cw::JsKernel exact = cw::js_kernel({.text = text, .result = cw::Storage::Float64});
  EXPECT_EQ(exact(a, 7001).read<double>()[0],
            double((123456789012 * 7001 + (1LL << 40)) % 1000003) / 7);
  cw::testing::expect_error<cw::ArgumentError>([&] { cw::js_kernel(text)(a, 1); },
                                               {"holds int64, which single precision would round"});
}

TEST_P(HalfFloats, ADeviceWithout64BitsSaysSo) {
  if (std::ranges::count(cw::testing::devices_with_64_bits(), GetParam()) > 0) return;
  const auto third = cw::kernel([](cw::Cell cell) { return cw::Float(cw::Double(cell.x) / 3); });
  cw::testing::expect_error<cw::DeviceError>(
      [&] { third.on(device()).over(2)(); },
      {"needs float64, which this device lacks; use the native device 'cpu' or 'cuda'"});
}

/// Every value must load and store as itself, and a float between two as the nearer or the even
/// one.
template <typename Half>
void expect_nearest_even(const cw::Device& device, int infinity) {
  std::vector<Half> all;
  std::vector<float> reals;
  std::vector<std::uint16_t> nearest;
  // A GPU may flush the subnormal float32 that bfloat16 begins with.
  for (int bits = infinity == 0x7C00 ? 0 : 0x80; bits + 1 < infinity; ++bits) {
    const int sign = bits % 3 == 0 ? 0x8000 : 0;
    const auto of = [&](int magnitude) {
      return std::bit_cast<Half>(std::uint16_t(magnitude | sign));
    };
    const auto middle = static_cast<float>((double{of(bits)} + double{of(bits + 1)}) / 2);
    all.push_back(of(bits));
    reals.insert(reals.end(), {of(bits), std::nextafter(middle, 0.0F), middle,
                               std::nextafter(middle, 2 * middle)});
    for (const int step : {0, 0, bits % 2, 1}) nearest.push_back(of(bits + step).bits);
  }
  const std::vector<float> loaded = cw::cast<float>(device.upload(all)).read();
  EXPECT_TRUE(loaded == std::vector<float>(all.begin(), all.end()));
  const std::vector<Half> stored = cw::cast<Half>(device.upload(reals)).read();
  EXPECT_TRUE(std::ranges::equal(stored, nearest, {}, &Half::bits));
  const Half beyond = cw::cast<Half>(device.upload({std::numeric_limits<float>::max()})).read()[0];
  EXPECT_EQ(beyond.bits, infinity);
}

TEST_P(WideTypes, AHostNumberKeepsItsBitsInAResultOf64) {
  const auto reals = cw::kernel([](cw::Cell cell) {
    cw::if_(cell.x == 0, [] { cw::return_(1e300); });
    return cw::cond(cell.x == 1, [] { return 0.1; }, [&] { return cw::Double(cell.x); });
  });
  EXPECT_EQ(reals.on(device()).over(3)().read(), (std::vector{1e300, 0.1, 2.0}));
  const auto longs = cw::kernel([](cw::Cell cell) {
    cw::if_(cell.x == 0, [] { cw::return_(INT64_MAX); });
    return cw::cond(cell.x == 1, [] { return -5'000'000'000; }, [&] { return cw::Int64(cell.x); });
  });
  EXPECT_EQ(longs.on(device()).over(3)().read(),
            (std::vector<int64_t>{INT64_MAX, -5'000'000'000, 2}));
}

TEST_P(HalfFloats, RoundToTheNearestEven) {
  expect_nearest_even<cw::Float16>(device(), 0x7C00);
  expect_nearest_even<cw::BFloat16>(device(), 0x7F80);
}

TEST_P(HalfFloats, RoundWhereTheyAreStoredEvenIfThatIsFused) {
  const auto third = cw::kernel(
      [](cw::Cell cell, cw::In<float> a) { return cw::cast<cw::Float16>(a[cell.x] / 3); });
  const auto total = cw::pipeline([&](const cw::Array<float>& a) { return cw::sum(third(a)); });
  EXPECT_EQ(total(device().upload({1.0F, 1.0F})).read()[0], 2 * 0.333251953125F);
  const auto used = cw::kernel(
      [](cw::Cell cell, cw::In<float> a) { return cw::cast<cw::BFloat16>(a[cell.x]) * 2; });
  EXPECT_EQ(used(device().upload({257.0F})).read()[0], 512);
  const cw::JsKernel twice =
      cw::js_kernel({.text = "(a) => a[this.thread.x] * 1.0001", .result = cw::Storage::Float16});
  EXPECT_EQ(float{twice(device().upload({cw::Float16(0.5F)})).read<cw::Float16>()[0]}, 0.5F);
}

}  // namespace
