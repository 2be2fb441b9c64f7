// Kernels that run as several launches.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <set>

#include "runtime/device_state.hpp"
#include "support/devices.hpp"
#include "support/spy.hpp"

namespace cellwise::testing {
namespace {

constexpr int kRows = 300;
constexpr int kColumns = 701;
const char* const kTooSmall = "a GPU gains nothing from a stage for so few rows";

const char* const kShareOfRow = R"(function share(a) {
  let sum = 0;
  for (const value of a[this.thread.y]) sum += value * value;
  return a[this.thread.y][this.thread.x] * sum;
})";

const char* const kRunningTotal = R"(function total(a) {
  let sum = 0;
  for (let k = 0; k <= this.thread.x; k++) sum += a[this.thread.y][k];
  return sum;
})";

/// Whole numbers where `step` is, and then their sums are exact in any order.
std::vector<float> numbers(int count, float step = 1) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = step * static_cast<float>(i * 7 % 11);
  return values;
}

Array<float> matrix(const Device& device, int columns = kColumns, float step = 1) {
  return device.upload(numbers(kRows * columns, step), {kRows, columns});
}

std::vector<float> run(const JsKernel& kernel, const Array<float>& a) {
  return Array<float>(kernel(a)).read();
}

std::vector<float> running_totals(int columns) {
  std::vector<float> totals = numbers(kRows * columns);
  for (int i = 0; i < std::ssize(totals); ++i) totals[i] += i % columns > 0 ? totals[i - 1] : 0;
  return totals;
}

class Cramped : public Spy {
 public:
  using Spy::Spy;

  std::unique_ptr<backends::Buffer> allocate(std::size_t bytes) override {
    if (bytes < smallest) throw DeviceError("out of memory");
    return Spy::allocate(bytes);
  }

  void launch(backends::Executable& executable, const backends::Launch& launch) override {
    launched.insert(&executable);
    Spy::launch(executable, launch);
  }

  /// It has no room for anything smaller, such as a stage's results.
  std::size_t smallest = 0;
  std::set<const backends::Executable*> launched;
};

class Stages : public DeviceTest {
 protected:
  void SetUp() override {
    if (GetParam() == "reference" || GetParam() == "gles20") GTEST_SKIP() << "it has no stages";
  }
};
CELLWISE_ON_EVERY_DEVICE(Stages);

TEST_P(Stages, AScanServesRowsOfEveryLength) {
  const JsKernel total = js_kernel(kRunningTotal);
  for (const int columns : {kColumns, 512, 77, 8, 1, 1030}) {
    EXPECT_EQ(run(total, matrix(device(), columns)), running_totals(columns)) << columns;
  }
}

TEST_P(Stages, StrictKeepsItsBits) {
  if (GetParam() != "cpu") GTEST_SKIP() << kTooSmall;
  const JsKernel share = js_kernel(kShareOfRow, {.math = MathMode::Strict});
  const Array<float> a = matrix(device(), kColumns, 0.1F);
  EXPECT_THAT(share.listing(Listing::Schedule, std::array{Argument(a)}),
              ::testing::HasSubstr("Stage 1 computes 1 value once for each y"));
  EXPECT_EQ(run(share, a),
            run(share.with({.math = MathMode::Strict, .schedule = "launches=1"}), a));
}

TEST_P(Stages, ARegionSeesTheWholeOfItsRows) {
  const Array<float> a = matrix(device());
  Array<float> result = device().upload(std::vector<float>(a.size()), a.shape());
  js_kernel(kRunningTotal).into(result, {{5, 100}, {290, 600}})(a);
  std::vector<float> expected = running_totals(kColumns);
  for (int i = 0; i < std::ssize(expected); ++i) {
    const int y = i / kColumns, x = i % kColumns;
    if (y < 5 || y >= 295 || x < 100 || x >= 700) expected[i] = 0;
  }
  EXPECT_EQ(result.read(), expected);
}

TEST_P(Stages, TemporaryArraysComeFromThePool) {
  const JsKernel total = js_kernel(kRunningTotal);
  const Array<float> a = matrix(device());
  run(total, a);
  const auto& pool = runtime::Access::state(device())->pool();
  const std::size_t before = pool.allocations();
  run(total, a);
  EXPECT_EQ(pool.allocations(), before);
}

TEST_P(Stages, WithNoRoomForThemThereIsOneLaunch) {
  if (GetParam() != "cpu") GTEST_SKIP() << kTooSmall;
  const auto run_with_room = [&](bool has_room) {
    const Spied<Cramped> cramped(device());
    const Array<float> a = matrix(cramped.device);
    cramped.spy.smallest = has_room ? 0 : a.size();
    const std::vector<float> result = run(js_kernel(kShareOfRow), a);
    return std::pair(result, cramped.spy.launched.size());
  };
  const auto [staged, stages] = run_with_room(true);
  const auto [whole, launches] = run_with_room(false);
  EXPECT_EQ(stages, 2U);
  EXPECT_EQ(launches, 1U);
  EXPECT_EQ(staged, whole);
}

TEST_P(Stages, BoundsFromDataMayBeNegativeOrFarApart) {
  const JsKernel count = js_kernel(R"(function count(from, to) {
    let sum = 0;
    for (let k = from[this.thread.x]; k < to[this.thread.x]; k++) sum += (k & 3) + 1;
    return sum;
  })");
  constexpr int kFar = 2'000'000'000;
  const auto from = device().upload<std::int32_t>({0, -4, -8, 4, kFar, -1, kFar - 4});
  const auto to = device().upload<std::int32_t>({40, 4, -4, 4, -kFar, -kFar, kFar});
  EXPECT_THAT(Array<float>(count(from, to)).read(),
              ::testing::ElementsAre(100, 20, 10, 0, 0, 0, 10));
}

}  // namespace
}  // namespace cellwise::testing
