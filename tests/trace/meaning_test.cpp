// A traced lambda must compute what the same C++ would on the host.

#include <gmock/gmock.h>

#include <bit>
#include <cellwise/cellwise.hpp>
#include <climits>
#include <cmath>
#include <numeric>

#include "support/devices.hpp"

namespace cw = cellwise;

namespace {

using std::int32_t;
using std::uint32_t;
using std::uint8_t;
using testing::ElementsAre;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

using Tracing = cw::testing::DeviceTest;
CELLWISE_ON_EVERY_DEVICE(Tracing);

/// Runs a function of `cell.x` on the device, and `expected` on the host.
void expect_cells(const cw::Device& device, int count,
                  const std::function<cw::Int(cw::Int)>& traced,
                  const std::function<int(int)>& expected) {
  const auto kernel = cw::kernel([&](const cw::Cell& cell) { return traced(cell.x); });
  Ints wanted(count);
  for (int x = 0; x < count; ++x) wanted[x] = expected(x);
  EXPECT_EQ(kernel.on(device).over({count})().read(), wanted);
}

/// The numbers that `list` gives for `input`, one in each cell.
template <typename T, typename In>
std::vector<T> each_of(const cw::Device& device, int count, const std::vector<In>& input,
                       const std::function<std::vector<cw::Traced<T>>(cw::In<In>)>& list) {
  const auto kernel = cw::kernel([&](const cw::Cell& cell, const cw::In<In>& in) {
    cw::Traced<T> chosen;
    for (int i = 0; const auto& value : list(in)) chosen = cw::select(cell.x == i++, value, chosen);
    return chosen;
  });
  return kernel.over({count})(device.upload(input)).read();
}

TEST_P(Tracing, MultipliesMatrices) {
  const auto matmul = cw::kernel([](cw::Cell cell, cw::In<float, 2> a, cw::In<float, 2> b) {
    cw::Float sum = 0.0F;
    for (cw::Int k : cw::range(a.extent(1))) sum += a(cell.y, k) * b(k, cell.x);
    return sum;
  });
  const std::size_t m = 2;
  const int k = 3;
  const short n = 2;
  const cw::Array<float> a = device().upload(Floats{1, 2, 3, 4, 5, 6}, {m, k});
  const cw::Array<float> b = device().upload(Floats{7, 8, 9, 10, 11, 12}, {k, n});
  const cw::Array<float> c = matmul.over({m, n})(a, b);
  EXPECT_THAT(c.read(), ElementsAre(58, 64, 139, 154));
}

TEST_P(Tracing, IntegersWrapTruncateAndNeverTrap) {
  const auto list = [](const cw::In<int32_t>& in) -> std::vector<cw::Int> {
    const cw::Int top = in[0];
    const cw::Int n = in[1];
    const cw::Int zero = in[2];
    return {top + 1,
            n / 2,
            n % 2,
            n / zero,
            n % zero,
            (top + 1) / (zero - 1),
            n >> 1,
            n << 33,
            ~n,
            -n,
            n & 12,
            n | 2,
            n ^ 1,
            abs(n),
            +n,
            n<0, n >= -7, n> - 7,
            min(n, 3),
            (n <= -8) + (zero == 0),
            countl_zero(top)};
  };
  EXPECT_EQ(
      (each_of<int32_t, int32_t>(device(), 21, {INT_MAX, -7, 0}, list)),
      (Ints{INT_MIN, -3, -1, 0, 0, INT_MIN, -4, -14, 6, 7, 8, -5, -8, 7, -7, 1, 1, 0, -7, 1, 1}));
}

TEST_P(Tracing, UnsignedIntegersFollowCpp) {
  constexpr uint32_t kBig = 0xF0000000;
  const auto list = [](const cw::In<uint32_t>& in) -> std::vector<cw::Uint> {
    const cw::Uint u = in[0];
    return {u / 7,
            u % 7,
            u >> 4,
            u > 5,
            u <= 5,
            min(u, 9),
            max(u, 9),
            abs(u),
            u * 3U,
            cw::Int(u) >> 4U,
            cw::Uint(cw::Float(u))};
  };
  EXPECT_THAT(
      (each_of<uint32_t, uint32_t>(device(), 11, {kBig}, list)),
      ElementsAre(kBig / 7, kBig % 7, kBig >> 4, 1, 0, 9, kBig, kBig, kBig * 3, 0xFF000000, kBig));
}

TEST_P(Tracing, ConversionsWrapIntegersAndSaturateFloats) {
  const auto list = [](const cw::In<float>& in) -> std::vector<cw::Int> {
    const cw::Int n(in[0]);
    return {n,
            cw::Int(in[1]),
            cw::Int(in[2]),
            cw::Int(in[3]),
            cw::cast<uint8_t>(n),
            cw::cast<std::int8_t>(n - 100),
            cw::cast<uint8_t>(in[0]),
            cw::cast<std::int16_t>(-in[2]),
            cw::Bool(n),
            cw::Int(n * 0.5),
            cw::bit_cast<int32_t>(in[1]),
            isnan(in[3]) && !isfinite(in[3]) && !isinf(in[2]) && isinf(in[4])};
  };
  EXPECT_EQ(
      (each_of<int32_t, float>(device(), 12, {300.9F, -2.5F, 1e20F, NAN, -INFINITY}, list)),
      (Ints{300, -2, INT_MAX, 0, 44, -56, 255, -32768, 1, 150, std::bit_cast<int32_t>(-2.5F), 1}));
}

TEST_P(Tracing, MathFunctionsAreThoseOfCmath) {
  // Found by argument-dependent lookup for a traced value, and in <cmath> for a double.
  const auto all = []<typename T>(const T& x, const T& y) -> std::vector<T> {
    return {floor(y),    ceil(y),    trunc(y),      round(y),  rint(y),  sqrt(x),     cbrt(y),
            exp(x),      exp2(x),    expm1(x),      log(x),    log2(x),  log10(x),    log1p(x),
            sin(x),      cos(x),     tan(x),        asin(x),   acos(x),  atan(x),     sinh(x),
            cosh(x),     tanh(x),    asinh(x),      acosh(-y), atanh(x), atan2(x, y), pow(x, y),
            hypot(x, y), fmod(y, x), copysign(x, y)};
  };
  const std::vector<double> wanted = all(0.75, -2.5);
  const Floats got =
      each_of<float, float>(device(), static_cast<int>(wanted.size()), {0.75F, -2.5F},
                            [&](const cw::In<float>& in) { return all(in[0], in[1]); });
  EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(1e-5F), wanted));
}

TEST_P(Tracing, VectorsWorkOnEachComponent) {
  const auto list = [](const cw::In<float>& in) -> std::vector<cw::Float> {
    const cw::Float3 a{in[0], in[1], in[2]};
    const cw::Vec<float, 3> b{0, 1, -1};
    cw::Float3 c = 2 * a.xy().extend(a.z).extend(0).xyz() + b;
    c /= c.x;
    const cw::Float3 normal = cross(a, b);
    return {c.y,
            dot(a, b),
            normal.x,
            normal.y,
            normal.z,
            length(a),
            normalize(a).z,
            select(a > 2, a, 0).x,
            max(-a, -4).z,
            any(a == 3),
            all(a == 3),
            lerp(a, b, 0.25).x,
            clamp(a, 3, 5).x,
            fract(a / 4).y,
            sign(-a).x,
            rsqrt(a + 2).x};
  };
  EXPECT_THAT(
      (each_of<float, float>(device(), 16, {2, 3, 6}, list)),
      testing::Pointwise(testing::FloatNear(1e-5F), Floats{1.75, -3, -9, 2, 2, 7, 6.0F / 7, 0, -4,
                                                           1, 0, 1.5, 3, 0.75, -1, 0.5}));
}

TEST_P(Tracing, TakesAndGivesEveryKindOfElement) {
  using Bytes3 = cw::Vec<uint8_t, 3>;
  const auto kernel = cw::kernel([](const cw::Cell& cell, const cw::In<Bytes3>& colours,
                                    const cw::In<std::int16_t>& shorts, const cw::Float2& scale,
                                    const cw::Int& offset, const cw::Bool& negate) {
    const cw::Int3 colour = colours[cell.x];
    const cw::Int sum = shorts[cell.x] + colour.z + offset;
    return std::tuple(cw::cast<uint8_t>(colour + 1),
                      cw::cast<std::int16_t>(cw::select(negate, -sum, sum)), scale * cell.x);
  });
  const auto [bytes, sums, scaled] =
      kernel(device().upload<Bytes3>({{1, 2, 255}, {4, 5, 6}, {7, 8, 9}}),
             device().upload<std::int16_t>({-300, 0, 300}), std::array{0.5, 2.0}, 1.0, true);
  EXPECT_THAT(bytes.read(), ElementsAre(Bytes3{2, 3, 0}, Bytes3{5, 6, 7}, Bytes3{8, 9, 10}));
  EXPECT_THAT(sums.read(), ElementsAre(44, -7, -310));
  EXPECT_THAT(cw::Array<float>(scaled).read(), ElementsAre(0, 0, 0.5, 2, 1, 4));
}

TEST_P(Tracing, CellCountsFromTheLastAxis) {
  const auto kernel = cw::kernel([](const cw::Cell& cell, const cw::In<int32_t, 4>& in) {
    return std::pair(in(1, cell.z, cell.y, cell.x) - cell.index(), cell.size);
  });
  Ints values(48);
  std::iota(values.begin(), values.end(), 0);
  const auto [rest, sizes] = kernel.over({2, 3, 4})(device().upload(values, {2, 2, 3, 4}));
  EXPECT_EQ(rest.read(), Ints(24, 24));
  EXPECT_THAT(sizes.read(), testing::Each(cw::Vec<int32_t, 3>{4, 3, 2}));
}

TEST_P(Tracing, ValuesCopyAndAssignWhereTheyExecute) {
  const auto traced = [](cw::Int a) {
    cw::Int b = 10;
    const cw::Int before = a++;
    cw::if_(before % 2 == 0, [&] { std::swap(a, b); });
    cw::Int previous = 0;
    for (const cw::Int i : cw::range(3)) {
      const cw::Int old = a;
      a += previous * i;
      previous = old;
    }
    return a * 1000 + --b * 10 + before;
  };
  expect_cells(device(), 6, traced, [](int x) {
    const bool even = x % 2 == 0;
    return (even ? 10 : x + 1) * 4000 + (even ? x : 9) * 10 + x;
  });
}

TEST_P(Tracing, BranchesChain) {
  const auto traced = [](cw::Int x) {
    cw::Int result;
    cw::if_(x < 2, [&] { x += 100; })
        .else_if(++x < 5, [&] { result = 1; })
        .else_if((x += 10) < 17, [&] { result = 2; })
        .else_([&] { result = 3; });
    return x * 10 + result;
  };
  expect_cells(device(), 9, traced, [](int x) {
    if (x < 2) return (x + 100) * 10;
    return x < 4 ? (x + 1) * 10 + 1 : (x + 11) * 10 + (x < 6 ? 2 : 3);
  });
}

TEST_P(Tracing, LoopsBreakContinueAndReturn) {
  const auto traced = [](const cw::Int& x) {
    cw::Int sum = 0;
    for (const cw::Int i : cw::range(x)) {
      cw::if_(i % 3 == 1, [] { cw::continue_(); });
      cw::Int j = 0;
      cw::while_([&] { return j < i; },
                 [&] {
                   cw::if_(++j == 2, [] { cw::continue_(); });
                   cw::if_(j > 5, [] { cw::break_(); });
                   cw::if_(sum > 70 && x % 2 == 0, [&] { cw::return_(-sum); });
                   sum += j;
                 });
      cw::if_(i == 15, [&] {
        cw::break_();
        sum = 0;
      });
    }
    return sum;
  };
  expect_cells(device(), 20, traced, [](int x) {
    int sum = 0;
    for (int i = 0; i < std::min(x, 16); ++i) {
      for (int j = 1; i % 3 != 1 && j <= std::min(i, 5); j += j == 1 ? 2 : 1) {
        if (sum > 70 && x % 2 == 0) return -sum;
        sum += j;
      }
    }
    return sum;
  });
}

TEST_P(Tracing, RangesTakeAnyBounds) {
  using Bounds = cw::Vec<int32_t, 3>;
  const auto kernel = cw::kernel([](const cw::Cell& cell, const cw::In<Bounds>& bounds) {
    const auto [begin, end, step] = bounds[cell.x];
    cw::Int3 seen;
    for (const cw::Int i : cw::range(begin, end, step)) {
      ++seen.x;
      seen.y = i;
    }
    for (const cw::Int i : cw::range(begin, end)) {
      cw::if_(++seen.z == 20, [] { cw::break_(); });
    }
    return seen;
  });
  const std::vector<Bounds> bounds{{2, 11, 3},
                                   {2, 12, 3},
                                   {5, 5, 1},
                                   {5, -1, -2},
                                   {0, 4, -1},
                                   {0, 4, 0},
                                   {INT_MIN, INT_MAX, 1 << 30},
                                   {INT_MAX, INT_MIN, INT_MIN},
                                   {INT_MAX, -5, 1}};
  EXPECT_THAT(kernel(device().upload(bounds)).read(),
              ElementsAre(Bounds{3, 8, 9}, Bounds{4, 11, 10}, Bounds{0, 0, 0}, Bounds{3, 1, 0},
                          Bounds{0, 0, 4}, Bounds{0, 0, 4}, Bounds{4, 1 << 30, 20},
                          Bounds{2, -1, 0}, Bounds{0, 0, 0}));
}

cw::Int least_factor(const cw::Int& n) {
  return cw::scope([&] {
    for (const cw::Int d : cw::range(2, n)) cw::if_(n % d == 0, [&] { cw::return_(d); });
    return n;
  });
}

TEST_P(Tracing, ScopeLetsAHelperReturnEarly) {
  expect_cells(
      device(), 10, [](const cw::Int& x) { return least_factor(x) * 10 + least_factor(9); },
      [](int x) { return std::array{0, 1, 2, 3, 2, 5, 2, 7, 2, 3}[x] * 10 + 3; });
}

TEST_P(Tracing, LazyFormsComputeOneSide) {
  const auto guarded = [](const cw::Cell& cell, const cw::In<float>& a) {
    const cw::Bool inside = cell.x < a.extent(0);
    const auto positive = [&] { return a[cell.x] > 0; };
    return cw::Float3{cw::cond(
                          inside, [&] { return a[cell.x]; }, [] { return 9; }),
                      cw::and_(inside, positive), cw::or_(!inside, positive)};
  };
  const cw::Array<float> result =
      cw::kernel(guarded, {.checked = true}).over({3})(device().upload({-1.0F, 2.0F}));
  EXPECT_THAT(result.read(), ElementsAre(-1, 0, 0, 2, 1, 1, 9, 0, 1));
}

TEST_P(Tracing, LocalArraysStartAsZerosInEveryRound) {
  const auto traced = [](const cw::Int& x) {
    cw::Int total = 0;
    for (const cw::Int round : cw::range(2)) {
      cw::Local<int32_t, 4> counts;
      for (const cw::Int i : cw::range(x)) counts.set(i % 5, counts[i % 5] + 1);
      total = total * 10 + counts[round] + counts[x - 100];
    }
    return total;
  };
  expect_cells(device(), 12, traced, [](int x) { return (x + 4) / 5 * 10 + (x + 3) / 5; });
}

TEST_P(Tracing, BoundaryRulesComeFromTheParameterOrTheArgument) {
  const auto kernel = cw::kernel([](const cw::Cell& cell, const cw::In<int32_t>& zero,
                                    const cw::In<int32_t, 1, cw::Boundary::Clamp>& clamp,
                                    const cw::In<int32_t, 2, cw::Boundary::Flat>& flat) {
                        return zero[cell.x - 2] * 100 + clamp[cell.x - 2] * 10 + flat(0, cell.x);
                      }).over({6});
  const auto a = device().upload({1, 2, 3});
  const auto b = device().upload({1, 2, 3, 4}, {2, 2});
  EXPECT_THAT(kernel(a, a, b).read(), ElementsAre(11, 12, 113, 224, 330, 30));
  EXPECT_THAT(kernel(cw::clamped(a), cw::wrapped(a), b).read(),
              ElementsAre(121, 132, 113, 224, 330, 310));
}

TEST_P(Tracing, DrawsTheRandomNumbersOfJavaScript) {
  const auto twice = [] {
    const cw::Float first = cw::random();
    return cw::Float2{first, cw::random()};
  };
  const auto script = cw::js_kernel(
      "function f() { const a = Math.random(); return [a, Math.random()]; }", {.seed = 5});
  const cw::Array<float> traced = cw::kernel(twice, {.seed = 5}).on(device()).over({3, 5})();
  EXPECT_EQ(traced.read(), script.on(reference()).over({3, 5})().read());
  EXPECT_NE(traced.read()[0], traced.read()[1]);
}

}  // namespace
