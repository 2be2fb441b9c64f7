// Each of these gives a wrong result, or ends the process, when it is left to some driver.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "runtime/access.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"
#include "support/spy.hpp"

namespace {

namespace cw = cellwise;
using cw::testing::expect_error;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::IsNan;
using Floats = std::vector<float>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

class Quirks : public cw::testing::DeviceTest {
 protected:
  /// A JavaScript expression of `a` and `b`, for each pair of their values.
  static Floats compute(const std::string& expression, const Floats& a, const Floats& b,
                        cw::MathMode math = cw::MathMode::Default) {
    const auto kernel = cw::js_kernel(
        "function f(as, bs) { const a = as[this.thread.x], b = bs[this.thread.x]; return " +
            expression + "; }",
        {.math = math});
    return kernel(device().upload(a), device().upload(b)).read();
  }

  static const cw::backends::Description& description() {
    return cw::runtime::Access::backend(device()).description();
  }

  /// The right count, or on a driver that cuts loops a fault, and never anything else.
  static void expect_count(const cw::AnyArray& counted, float rounds) {
    try {
      EXPECT_THAT(counted.read(), Each(rounds));
    } catch (const cw::KernelFault& fault) {
      if (rounds > 1e6F && cw::testing::is_refusal(fault.what())) return;
      EXPECT_TRUE(description().target.faults.cuts_long_loops && rounds > 65535) << rounds;
      EXPECT_THAT(fault.what(), testing::ContainsRegex("65,535 rounds.*'cpu'"));
    }
  }

  /// Past a driver's cut however a loop is unrolled, but for the interpreter, which is slow.
  static int long_side() { return GetParam() == "reference" ? 260 : 1500; }
};
CELLWISE_ON_EVERY_DEVICE(Quirks);

TEST_P(Quirks, TwoLanesMayTakeAnInverseSquareRoot) {
  const auto kernel = cw::js_kernel("function f(a) { return 1 / Math.sqrt(a[this.thread.x]); }",
                                    {.schedule = "block=2x1"});
  const cw::Array<float> roots = kernel(device().upload<float>({1, 4, 16, 64}));
  EXPECT_THAT(roots.read(),
              ::testing::Pointwise(FloatNear(1e-6F), std::vector{1.0F, 0.5F, 0.25F, 0.125F}));
}

TEST(NarrowVectors, LanesThatAreKnownToBeOutsideAnArrayReadZero) {
  const auto shift =
      cw::js_kernel("(a) => a[this.thread.y - 1][this.thread.x - 1]", {.schedule = "block=16x1"});
  Floats expected(32);
  expected[17] = expected[18] = 7;
  for (const std::string& name : cw::testing::device_names_with_narrow_cpus()) {
    const cw::Device device = cw::testing::shared_device(name);
    EXPECT_EQ(shift.over({2, 16})(device.upload(Floats(32, 7), {16, 2})).read(), expected) << name;
  }
}

TEST_P(Quirks, WholeQuotientsAreExact) {
  Floats dividends;
  Floats divisors;
  Floats quotients;
  for (int divisor = 1; divisor <= 100; ++divisor) {
    for (const int quotient : {1, 3, -7, 41, 1000, 65521}) {
      dividends.push_back(static_cast<float>(divisor * quotient));
      divisors.push_back(static_cast<float>(divisor));
      quotients.push_back(static_cast<float>(quotient));
    }
  }
  EXPECT_EQ(compute("a / b", dividends, divisors), quotients);
  EXPECT_EQ(compute("Math.floor(a / b)", dividends, divisors), quotients);
  EXPECT_THAT(compute("a / 7 + Math.floor(b / 41)", {21}, {41}), ElementsAre(4));
}

TEST_P(Quirks, SineOfALargeAngleIsAccurate) {
  EXPECT_THAT(compute("Math.sin(a) + b", {1000, -31415}, {0, 0}),
              ElementsAre(FloatNear(std::sin(1000.0), 1e-6), FloatNear(std::sin(-31415.0), 1e-6)));
}

TEST_P(Quirks, PowerOfANegativeBaseIsReal) {
  EXPECT_THAT(compute("Math.pow(a, b)", {-2, -2, -2}, {2, 3, 0.5}), ElementsAre(4, -8, IsNan()));
}

TEST_P(Quirks, TanhSaturates) {
  EXPECT_THAT(compute("Math.tanh(a) + b", {50, -50, 1e30F}, {0, 0, 0}), ElementsAre(1, -1, 1));
}

TEST_P(Quirks, StrictArithmeticIsNotRewritten) {
  constexpr cw::MathMode kStrict = cw::MathMode::Strict;
  EXPECT_THAT(compute("a * 0 + b", {kNan, kInfinity}, {0, 0}, kStrict), Each(IsNan()));
  EXPECT_THAT(compute("a - a + b", {kInfinity}, {0}, kStrict), Each(IsNan()));
  EXPECT_THAT(compute("(a + b) - a", {1e8F}, {1}, kStrict), ElementsAre(0));
}

TEST_P(Quirks, NothingReliesOnAFusedMultiplyAdd) {
  // The product is 1 + 2^-11 + 2^-24, whose last bit only a fused operation keeps.
  const float factor = 1 + 0x1p-12F;
  EXPECT_THAT(compute("a * a + b", {factor}, {-(1 + 0x1p-11F)}, cw::MathMode::Strict),
              ElementsAre(0));
  // A remainder is where a formula would want one.
  EXPECT_THAT(compute("a % b", {1e9F, 16777215}, {0.7F, 3.3F}),
              ElementsAre(std::fmod(1e9F, 0.7F), std::fmod(16777215.0F, 3.3F)));
}

TEST_P(Quirks, NestedExtremesOfIntegersKeepASign) {
  const auto kernel = cw::kernel([](cw::Cell c, cw::In<int, 2> values) {
    const cw::Int a = values(0, c.x);
    const cw::Int b = values(1, c.x);
    const cw::Int last = values(2, c.x);
    const cw::Int chosen = cw::select(-b < a, -b, a);
    return std::tuple(cw::min(cw::min(-a, b), last), cw::max(cw::max(b, -cw::abs(a)), last),
                      cw::Int(cw::min(cw::min(cw::Uint(-last), cw::Uint(b)), cw::Uint(a))),
                      cw::select(chosen < last, chosen, last));
  });
  const std::vector<int> values{5, 7, 9, 3, -8, 6, 4, -9, -2};
  const auto [least, most, unsigned_least, selected] =
      kernel.over(3)(device().upload(values, {3, 3}));
  EXPECT_THAT(least.read(), ElementsAre(-5, -9, -9));
  EXPECT_THAT(most.read(), ElementsAre(4, -7, 6));
  EXPECT_THAT(unsigned_least.read(), ElementsAre(3, 7, 2));
  EXPECT_THAT(selected.read(), ElementsAre(-3, -9, -6));
}

TEST_P(Quirks, TheMagnitudeOfTheLeastIntegerIsNegative) {
  const auto kernel =
      cw::kernel([](cw::Cell c, cw::In<int, 1> at, cw::In<float, 1, cw::Boundary::Wrap> values) {
        return values(cw::abs(at(c.x)));
      });
  const auto at = device().upload<int>({std::numeric_limits<int>::min(), -2});
  EXPECT_THAT(kernel(at, device().upload<float>({10, 11, 12})).read(), ElementsAre(11, 12));
}

TEST_P(Quirks, AnExtremeKeepsNanAgainstAZeroThatTheDriverFinds) {
  const auto kernel = cw::kernel([](cw::Cell c, cw::In<float, 1> a) {
    return std::tuple(cw::min(a(c.x), a(-1)), cw::max(a(-1), a(c.x)));
  });
  // The later calls share code for any length.
  for (std::size_t length = 2; length < 6; ++length) {
    const auto [least, most] = kernel(device().upload(Floats(length, kNan)));
    EXPECT_THAT(least.read(), Each(IsNan()));
    EXPECT_THAT(most.read(), Each(IsNan()));
  }
}

TEST_P(Quirks, NanDiffersFromItself) {
  EXPECT_THAT(
      compute("(a !== a ? 1 : 0) + (a === a ? 2 : 0) + (a !== b ? 4 : 0)", {kNan, 1}, {0, 1}),
      ElementsAre(5, 2));
}

TEST_P(Quirks, TheOppositeOfAComparisonHoldsForNan) {
  for (const std::string statements : {
           "return !(a < b) ? 1 : 0;",
           "return !(a <= b) && b > 0 ? 1 : 0;",
           "return !(a < b && b > 0) ? 1 : 0;",
           "return !(a > b || a <= b) ? 1 : 0;",
           "return !(Math.abs(a) <= 3e38) ? 1 : 0;",
           "return (a < b) === (b < 0) ? 1 : 0;",
           "return a < b ? 0 : 1;",
           "let t = true; for (let i = 0; i < b; i++) if (a < i) t = false; return +(t && b > 0);",
           "let no = true; if (a < b) { no = false; b = bs[b - 1]; } return no && b > 0 ? 1 : 0;",
           "let n = 1; do { if (a < b) { b -= 1; } else { break; } } while (++n < 9); return n;",
           "if (b > 0) { if (a < b) return 0; } else { return 2; } return bs[b - 1];",
           "const no = a < b ? false : true; return no && b > 0 ? 1 : 0;",
           "let no = true; if (a < b) no = false; return no && b > 0 ? 1 : 0;",
           "return (a < b) === false && b > 0 ? 1 : 0;",
           "return +!(a >= b);",
           "if (a < b) return bs[5]; return bs[0];",
           "let r = 0; if (a < b) {} else { r = bs[0]; } return r;",
           "let n = 0; if (a < b) {} else { for (let i = 0; i < b; i++) n += bs[i]; } return n;",
           "let n = 1; while (a < b) { b -= 1; if (++n > 9) break; } return n;",
           "let n = -3; for (; n < b; n++) { if (a > n) break; } return n;",
           "let n = 0; for (let i = 0; i < b; i++) { if (a <= i) continue; n += bs[i]; } return n;",
       }) {
    const auto kernel =
        cw::js_kernel("function f(as, bs) { let a = as[0], b = bs[0]; " + statements + " }");
    EXPECT_THAT(kernel(device().upload<float>({kNan}), device().upload<float>({1})).read(),
                ElementsAre(1))
        << statements;
  }
}

TEST_P(Quirks, AnArrayMayBeReadAtConstantsAndThenInAShortLoop) {
  const auto kernel = cw::js_kernel(
      "function f(a, b) { let sum = 0; if (b[this.thread.x] > 0) "
      "for (let i = 0; i < 23; i++) sum += a[3 * i + 1] * b[this.thread.x]; return sum; }",
      {.schedule = "block=1x1 unroll=16"});
  EXPECT_THAT(kernel.over(2)(device().upload(Floats(70, 2)), device().upload<float>({1, 0})).read(),
              ElementsAre(46, 0));
}

TEST_P(Quirks, LoopsAreNeverCutShortInSilence) {
  // The counts come from memory and the step depends on the sum, so no pass can shorten the loops.
  const auto nested = cw::js_kernel(R"(function count(n) {
    let rounds = 0;
    for (let i = 0; i < n[0]; i++) for (let j = 0; j < n[1]; j++) rounds += rounds < n[2] ? 1 : 2;
    return rounds;
  })")
                          .over({1});
  expect_count(nested(device().upload<float>({100, 100, 1e9F})), 10'000);
  const auto side = static_cast<float>(long_side());
  expect_count(nested(device().upload<float>({side, side, 1e9F})), side * side);

  const auto until = cw::js_kernel(R"(function count(n) {
    let rounds = 0;
    while (true) { rounds += 1; if (rounds >= n[0]) return rounds; }
  })")
                         .over({2});
  expect_count(until(device().upload<float>({60'000})), 60'000);
  expect_count(until(device().upload<float>({side * side})), side * side);
}

TEST_P(Quirks, AConstantBoundDoesNotHideACut) {
  const int bound = long_side() * long_side();
  const auto fixed = cw::js_kernel({.text = R"(function count(n) {
    let rounds = 0;
    for (let i = 0; i < this.constants.bound; i++) rounds += rounds < n[0] ? 1 : 2;
    return rounds;
  })",
                                    .constants = {{"bound", bound}}});
  expect_count(fixed(device().upload<float>({1e9F})), static_cast<float>(bound));
}

TEST_P(Quirks, AnArrayPastOneBindingIsRightOrRefused) {
  constexpr int kCells = (128 << 20) / 4 + 4;
  const auto ramp = cw::js_kernel({.text = "function f() { return this.thread.x; }",
                                   .result = cw::Storage::Int32})
                        .on(device())
                        .over({kCells});
  if (description().max_buffer_bytes < std::size_t{kCells} * 4) {
    expect_error<cw::DeviceError>(
        [&] { ramp(); }, {std::to_string(description().max_buffer_bytes >> 20) + " MiB", "'cpu'"});
    return;
  }
  // The last cells alone, since the interpreter would take long over the rest.
  cw::AnyArray cells = device().zeros<int>({kCells});
  ramp.into(cells, {{kCells - 8}, {8}})();
  const cw::Mapped<int> values = cells.map<int>();
  for (int x = kCells - 8; x < kCells; ++x) EXPECT_EQ(values[x], x);
}

TEST_P(Quirks, ReusedMemoryKeepsTheOrderOfQueuedWork) {
  const auto add =
      cw::js_kernel("function f(a, b) { return a[this.thread.x] + b[this.thread.x]; }");
  cw::AnyArray sum = device().zeros<float>({4});
  std::vector<cw::Pending<float>> sums;
  // Each upload gets the buffer that the previous call is still to read.
  for (int i = 1; i <= 300; ++i) {
    sum = add(sum, device().upload(Floats(4, static_cast<float>(i))));
    if (i % 7 == 0) sum.read_async();
    if (i % 100 == 0) sums.push_back(sum.read_async());
  }
  // These fill many batches.
  const cw::AnyArray one = device().upload(Floats(4, 1));
  for (int i = 0; i < 5000; ++i) sum = add(sum, one);
  EXPECT_THAT(sum.read(), Each(45150 + 5000));
  EXPECT_THAT(sums[0].get(), Each(5050));
  EXPECT_THAT(sums[1].get(), Each(20100));
  EXPECT_THAT(sums[2].get(), Each(45150));
}

TEST_P(Quirks, LoopsMayCancelOut) {
  // Software drivers get the code that is meant for NVIDIA's, and hardware gets its own.
  const cw::testing::Spied<cw::testing::Spy> gpu(device());
  gpu.spy.claimed().target.faults.crashes_on_dead_loops |=
      !description().hardware && !description().target.only_floats;
  for (const std::string result : {"sum - sum", "sum * 0", "sum - (x < 3 ? 676 : 1356)"}) {
    const auto kernel = cw::js_kernel(R"(function f(m, v) {
      const { x } = this.thread;
      let sum = 0;
      for (let k = 0; k < 340; k++) sum += Math.abs(v[3 * x - 7]) + m[x][k] * v[k - 2];
      return )" + result + "; }");
    const auto table = gpu.device.upload(Floats(4 * 340, 1), {4, 340});
    const auto row = gpu.device.upload(Floats(340, 2));
    for (const char* schedule : {"", "block=1x1 unroll=3"}) {
      EXPECT_THAT(kernel.with({.schedule = schedule}).over(4)(table, row).read(), Each(0));
    }
  }
}

TEST_P(Quirks, AProcessMayEndWithWorkQueued) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto queue_and_exit = [] {
    static cw::AnyArray kept;
    kept = cw::js_kernel("function f() { return Math.sqrt(this.thread.x); }")
               .on(device())
               .over({1 << 16})();
    std::exit(0);
  };
  EXPECT_EXIT(queue_and_exit(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
