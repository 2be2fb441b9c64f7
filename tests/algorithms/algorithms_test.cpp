// Each algorithm against the standard library.

#include "cellwise/algorithms.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "cellwise/js_kernel.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
using cw::testing::expect_error;
using Floats = std::vector<float>;
using Ints = std::vector<int>;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

bool is_fragment(const std::string& device) { return device == "gles30" || device == "gles20"; }

/// NaN is the greatest.
bool precedes(float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// Compares bits, and reports only the first difference.
template <typename T>
::testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << "sizes differ";
  const auto same_bits = [](const T& a, const T& b) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN must equal itself.
    return std::memcmp(&a, &b, sizeof(T)) == 0;
  };
  const auto wrong = std::ranges::mismatch(actual, expected, same_bits);
  if (wrong.in1 == actual.end()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "at " << wrong.in1 - actual.begin() << " of " << actual.size() << ": "
         << ::testing::PrintToString(*wrong.in1) << ", not "
         << ::testing::PrintToString(*wrong.in2);
}

template <typename T>
std::vector<T> picked(const std::vector<T>& values, const Ints& positions) {
  std::vector<T> result;
  result.reserve(positions.size());
  for (const int position : positions) result.push_back(values[position]);
  return result;
}

template <typename T, typename Less>
Ints stable_order(const std::vector<T>& keys, Less less) {
  struct Entry {
    T key;
    int position;
  };
  std::vector<Entry> entries(keys.size());
  for (int i = 0; i < std::ssize(keys); ++i) entries[i] = {keys[i], i};
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const Entry& a, const Entry& b) { return less(a.key, b.key); });
  Ints order(keys.size());
  std::ranges::transform(entries, order.begin(), &Entry::position);
  return order;
}

class Reductions : public cw::testing::DeviceTest {
 protected:
  /// Around a tile, and then random. Only hardware goes past 2^24, unless CELLWISE_TEST_BITS gives
  /// another power for every device.
  Ints sizes() {
    const char* setting = std::getenv("CELLWISE_TEST_BITS");
    // The arrays of gles20 end before 2^24 cells.
    const bool large = device().info().hardware && GetParam() != "gles20";
    const int usual = large ? 24 : is_fragment(GetParam()) ? 5 : 13;
    const int bits = setting != nullptr ? std::atoi(setting) : usual;
    // Software drivers take long to compile each new size.
    if (!device().info().hardware && GetParam() != "reference") {
      return {between(1, 1 << (bits / 2)), (1 << bits) + between(1, 1 << (bits - 1))};
    }
    Ints list{1, 2048, 2049};
    for (const int power : {2, bits / 2, bits * 3 / 4, bits}) {
      list.push_back((1 << power) + between(1, 1 << (power - std::min(power / 2, 4))));
    }
    return list;
  }

  int between(int low, int high) {
    return low + static_cast<int>(next_word() * std::uint64_t(high - low + 1) >> 32);
  }

  template <typename T = float>
  std::vector<T> wholes(int count, int low, int high) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(between(low, high));
    return values;
  }

  template <typename T>
  std::vector<T> any_bits(int count) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(next_word());
    return values;
  }

  /// Fractions with many ties, and some of every special value.
  Floats awkward(int count) {
    Floats values = wholes(count, -5000, 5000);
    for (float& value : values) value /= 7;
    for (const float special : {kNan, -kNan, kInfinity, -kInfinity, 0.0F, -0.0F}) {
      for (int i = 0; i < 3 && count > 20; ++i) values[between(0, count - 1)] = special;
    }
    return values;
  }

  template <typename T>
  void expect_integers_agree() {
    const std::vector<T> values = any_bits<T>(5000);
    const cw::Array<T> array = device().upload(values);
    const auto least = std::ranges::min_element(values);
    const auto greatest = std::ranges::max_element(values);
    EXPECT_EQ(cw::min(array).read()[0], *least);
    EXPECT_EQ(cw::argmax(array).read()[0], greatest - values.begin());
    unsigned total = 0;
    for (const T value : values) total += static_cast<unsigned>(value);
    EXPECT_EQ(static_cast<unsigned>(cw::sum(array).read()[0]), total);
    EXPECT_EQ(static_cast<unsigned>(cw::inclusive_scan(array).read().back()), total);
    EXPECT_TRUE(same(cw::sort(array).read(), picked(values, stable_order(values, std::less()))));
  }

 private:
  /// The library's engines would take longer than the algorithms.
  std::uint32_t next_word() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state_ >> 32);
  }

  std::uint64_t state_ = 20;
};

/// For all that writes more than its own cell.
class Algorithms : public Reductions {};

std::vector<std::string> devices_that_scatter() {
  std::vector<std::string> names = cw::testing::device_names();
  std::erase_if(names, is_fragment);
  return names;
}

CELLWISE_ON_EVERY_DEVICE(Reductions);
INSTANTIATE_TEST_SUITE_P(, Algorithms, ::testing::ValuesIn(devices_that_scatter()),
                         cw::testing::device_label);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Algorithms);

TEST_P(Reductions, AreAllThatAFragmentShaderRuns) {
  const cw::Array<float> array = device().upload({2.0F, 1.0F});
  if (!is_fragment(GetParam())) {
    EXPECT_EQ(cw::sort(array).read(), (Floats{1, 2}));
    return;
  }
  expect_error<cw::DeviceError>([&] { cw::sort(array); }, {GetParam(), "sort"});
  expect_error<cw::DeviceError>([&] { cw::exclusive_scan(array); }, {"exclusive_scan"});
  expect_error<cw::DeviceError>([&] { cw::compact(array, array); }, {"compact"});
  expect_error<cw::DeviceError>([&] { cw::histogram(array, 2, 0, 1); }, {"histogram"});
}

// Small whole numbers add up exactly in any order.
TEST_P(Algorithms, SumsAndScans) {
  for (const int size : sizes()) {
    const Floats values = wholes(size, -8, 8);
    const cw::Array<float> array = device().upload(values);
    Floats expected(size);
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    EXPECT_EQ(cw::sum(array).read(), Floats{expected.back()}) << size;
    EXPECT_TRUE(same(cw::inclusive_scan(array).read(), expected));
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0.0F);
    EXPECT_TRUE(same(cw::exclusive_scan(array).read(), expected));
  }
}

TEST_P(Algorithms, ANanSpoilsOnlyTheSumsThatHoldIt) {
  Floats values(5000, 1);
  values[3001] = kNan;
  const cw::Array<float> array = device().upload(values);
  EXPECT_TRUE(std::isnan(cw::sum(array).read()[0]));
  const Floats sums = cw::exclusive_scan(array).read();
  EXPECT_EQ(sums[3001], 3001);
  EXPECT_EQ(std::ranges::count_if(sums, [](float x) { return std::isnan(x); }), 5000 - 3002);
}

TEST_P(Reductions, ASumIsAsAccurateAsAPairwiseOneAndRepeats) {
  const int size = sizes().back() > 1 << 24 ? 100'000'000 : sizes().back();
  const auto tenths = cw::kernel([](const cw::Cell& cell) { return 0.1F * (cell.x % 3 + 1); });
  const cw::Array<float> array = tenths.on(device()).over(size)();
  double exact = 0;
  for (int i = 0; i < 3; ++i) {
    const int count = (size + 2 - i) / 3;
    exact += static_cast<double>(0.1F * static_cast<float>(i + 1)) * count;
  }
  const float first = cw::sum(array).read()[0];
  // A pairwise sum's bound is half an epsilon for each level of its tree.
  EXPECT_NEAR(first, exact, exact * std::log2(size) * 0x1p-24);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(cw::sum(array).read()[0], first);
}

TEST_P(Reductions, ExtremesTakeTheFirstOfATieOrTheFirstNan) {
  for (const int size : sizes()) {
    Floats values = wholes(size, 1, std::max(size / 4, 2));
    cw::Array<float> array = device().upload(values);
    const auto least = std::ranges::min_element(values);
    const auto greatest = std::ranges::max_element(values);
    EXPECT_EQ(cw::min(array).read()[0], *least) << size;
    EXPECT_EQ(cw::argmin(array).read()[0], least - values.begin()) << size;
    EXPECT_EQ(cw::argmax(array).read()[0], greatest - values.begin()) << size;

    const int first_nan = between(0, size - 1);
    values[first_nan] = values[between(first_nan, size - 1)] = kNan;
    array = device().upload(values);
    EXPECT_TRUE(std::isnan(cw::min(array).read()[0])) << size;
    EXPECT_EQ(cw::argmax(array).read()[0], first_nan) << size;
  }
}

TEST_P(Reductions, ReducesAlongEachAxis) {
  const cw::Shape shape = is_fragment(GetParam()) ? cw::Shape{2, 3, 7} : cw::Shape{5, 19, 131};
  const Floats values = wholes(static_cast<int>(shape.count()), -90, -1);
  const cw::Array<float> array = device().upload(values, shape);
  EXPECT_EQ(cw::argmax(array).read()[0], std::ranges::max_element(values) - values.begin());
  auto stride = static_cast<int>(values.size());
  for (int axis = 0; axis < 3; ++axis) {
    const auto length = static_cast<int>(shape[axis]);
    stride /= length;
    Floats sums;
    Floats maxima;
    Ints positions;
    for (int first = 0; first < std::ssize(values); ++first) {
      if (first / stride % length != 0) continue;
      Floats line(length);
      for (int i = 0; i < length; ++i) line[i] = values[first + i * stride];
      sums.push_back(std::accumulate(line.begin(), line.end(), 0.0F));
      maxima.push_back(std::ranges::max(line));
      positions.push_back(static_cast<int>(std::ranges::min_element(line) - line.begin()));
    }
    EXPECT_TRUE(same(cw::sum(array, axis).read(), sums));
    EXPECT_TRUE(same(cw::max(array, axis - 3).read(), maxima));
    EXPECT_TRUE(same(cw::argmin(array, axis).read(), positions));
  }
  EXPECT_EQ(cw::sum(array, 1).shape(), cw::Shape(shape[0], shape[2]));
}

TEST_P(Reductions, AUsersFunctionNeedNotCommute) {
  // Composes the maps x -> a * x + b, with odd factors so that none of them is forgotten.
  using Map = cw::Vec<unsigned, 2>;
  const auto then = [](const auto& f, const auto& g) {
    return std::remove_cvref_t<decltype(f)>{f.x * g.x, f.y * g.x + g.y};
  };
  for (const int size : sizes()) {
    std::vector<Map> maps(size);
    for (Map& map : maps) map = {between(0, 999) * 2U + 1, between(0, 999) * 1U};
    const auto traced = [&](cw::Uint2 f, cw::Uint2 g) { return then(f, g); };
    EXPECT_EQ(cw::reduce(device().upload(maps), traced).read()[0],
              std::accumulate(maps.begin(), maps.end(), Map{1, 0}, then))
        << size;
  }
  const cw::JsKernel product = cw::js_kernel("function product(a, b) { return a * b; }");
  EXPECT_EQ(cw::reduce(device().upload({1.5F, 2.0F, 3.0F, 4.0F, -1.0F}), product).read()[0], -36);
  if (GetParam() == "gles20") return;
  const auto whole_product = [&](const Ints& factors) {
    return cw::reduce(device().upload(factors), product).read<int>();
  };
  EXPECT_EQ(whole_product({3, 7, -100'000'001}), Ints{-2'100'000'021});
  expect_error<cw::KernelFault>([&] { whole_product({65536, 32768}); }, {"does not fit int32"});
}

TEST_P(Algorithms, TakeEveryKindOfInteger) {
  expect_integers_agree<std::uint32_t>();
  expect_integers_agree<std::int16_t>();
  if (device().info().hardware || GetParam() == "reference") {
    expect_integers_agree<std::int32_t>();
    expect_integers_agree<std::uint8_t>();
  }
}

TEST_P(Algorithms, Compact) {
  for (const int size : sizes()) {
    const Floats values = awkward(size);
    Floats expected(size);
    const auto end = std::ranges::copy_if(values, expected.begin(), [](float x) { return x > 9; });
    const auto [kept, count] =
        cw::compact(device().upload(values), [](cw::Float x) { return x > 9; });
    EXPECT_EQ(count.read()[0], end.out - expected.begin());
    EXPECT_TRUE(same(kept.read(), expected));
  }
  using Pair = cw::Vec<float, 2>;
  const auto pairs = device().upload<Pair>({{1, 2}, {3, 4}, {5, 6}});
  EXPECT_EQ(cw::compact(pairs, device().upload({-0.0F, kNan, 0.5F})).values.read(),
            (std::vector<Pair>{{3, 4}, {5, 6}, {0, 0}}));
}

TEST_P(Algorithms, Histogram) {
  for (const int size : sizes()) {
    const Floats values = awkward(size);
    Ints expected(128);
    for (const float value : values) {
      if (value >= 0 && value <= 512) ++expected[std::min(static_cast<int>(value / 4), 127)];
    }
    EXPECT_TRUE(same(cw::histogram(device().upload(values), 128, 0, 512).read(), expected));
  }
  EXPECT_EQ(cw::histogram(device().upload({-2, -1, 0, 2, 3}), 2, -2, 2).read(), (Ints{2, 2}));
}

TEST_P(Algorithms, ScatterAddsIntoSmallAndLargeTables) {
  for (int round = 0; const int size : sizes()) {
    const int bins = std::array{3000, 7, 70'000}[round++ % 3];
    const Ints indices = wholes<int>(size, -1, bins);
    const Floats values = wholes(size, -8, 8);
    Ints counts(bins);
    Floats sums(bins);
    for (int i = 0; i < size; ++i) {
      if (indices[i] < 0 || indices[i] >= bins) continue;
      ++counts[indices[i]];
      sums[indices[i]] += values[i];
    }
    const cw::Array<int> array = device().upload(indices);
    EXPECT_TRUE(same(cw::bincount(array, bins).read(), counts));
    EXPECT_TRUE(same(cw::scatter_add(array, device().upload(values), bins).read(), sums));
  }
  using Pair = cw::Vec<int, 2>;
  const auto pairs = device().upload<Pair>({{1, 2}, {3, 4}, {5, 6}});
  EXPECT_EQ(cw::scatter_add(device().upload<std::uint8_t>({1, 0, 1}), pairs, 2).read(),
            (std::vector<Pair>{{3, 4}, {6, 8}}));
}

TEST_P(Algorithms, SortIsStable) {
  for (const int size : sizes()) {
    const Floats keys = awkward(size);
    const Ints values = any_bits<int>(size);
    const Ints order = stable_order(keys, [](float a, float b) { return precedes(a, b); });
    const auto sorted = cw::sort(device().upload(keys), device().upload(values));
    EXPECT_TRUE(same(sorted.keys.read(), picked(keys, order)));
    EXPECT_TRUE(same(sorted.values.read(), picked(values, order)));
  }
  const Floats keys = awkward(3000);
  const Ints order = stable_order(keys, [](float a, float b) { return precedes(b, a); });
  const cw::Array<float> array = device().upload(keys);
  EXPECT_TRUE(same(cw::argsort(array, cw::Order::Descending).read(), order));
  const auto bytes = any_bits<std::int8_t>(3000);
  EXPECT_TRUE(same(cw::sort(array, device().upload(bytes), cw::Order::Descending).values.read(),
                   picked(bytes, order)));
}

TEST_P(Algorithms, PassOnAFault) {
  const auto faulty = cw::kernel([](const cw::Cell& cell) {
    cw::check(cell.x != 3, "three");
    return cell.x;
  });
  const cw::Array<int> array = faulty.on(device()).over(9)();
  expect_error<cw::KernelFault>([&] { cw::bincount(array, 4).wait(); }, {"three"});
  expect_error<cw::KernelFault>([&] { cw::sort(array).wait(); }, {"three"});
}

TEST(AlgorithmArguments, AreChecked) {
  const cw::Device device = cw::testing::shared_device("reference");
  const cw::Array<float> table = device.zeros({2, 3});
  const cw::Array<int> row = device.zeros<int>(3);
  const auto refuses = [](const std::function<void()>& call, const std::string& part) {
    expect_error<cw::ArgumentError>(call, {part});
  };
  refuses([&] { cw::sum(cw::AnyArray()); }, "empty");
  refuses([&] { cw::sum(table, 2); }, "axis 2");
  refuses([&] { cw::argmin(table.AnyArray::reshaped(2, 3)); }, "single numbers");
  refuses([&] { cw::sort(table); }, "one axis");
  refuses([&] { cw::compact(table, row); }, "one shape");
  refuses([&] { cw::bincount(table, 4); }, "integers");
  refuses([&] { cw::bincount(row, 0); }, "not 0");
  refuses([&] { cw::histogram(table, 4, 1, 1); }, "finite range");
  refuses([&] { cw::histogram(table, 4, 0, kNan); }, "finite range");
  refuses([&] { cw::reduce(table, [](cw::Float a, cw::Float) { return cw::Int(a); }); },
          "must give float32");
  refuses([&] { cw::reduce(row, [](cw::Float a, cw::Float) { return a; }); }, "take only int32");
  refuses([&] { cw::compact(table, [](cw::Float x) { return x < cw::random(); }); },
          "arguments alone");
}

}  // namespace
