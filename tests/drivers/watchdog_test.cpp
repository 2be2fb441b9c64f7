// No submission may take long. The work runs on a real driver, and the clock is a model of a GPU.

#include <gmock/gmock.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <numeric>

#include "codegen/launch_plan.hpp"
#include "support/devices.hpp"
#include "support/spy.hpp"

namespace cellwise::testing {
namespace {

class ModelGpu : public Spy {
 public:
  explicit ModelGpu(const Device& real) : Spy(real) { claimed().hardware = false; }

  void launch(backends::Executable& executable, const backends::Launch& launch) override {
    const auto all = static_cast<double>(count_slices(executable, launch));
    const double share =
        launch.slices ? static_cast<double>(launch.slices->end - launch.slices->begin) / all : 1;
    submissions.back() += std::max(share * launch_seconds, cell_seconds);
    ++launches;
    Spy::launch(executable, launch);
  }

  void flush() override {
    submissions.push_back(0);
    Spy::flush();
  }

  double time(const std::function<void()>& enqueue) override {
    ++waits;
    flush();
    enqueue();
    const double seconds = submissions.back();
    flush();
    return 1000 * seconds;
  }

  double longest() const { return std::ranges::max(submissions); }
  double total() const { return std::reduce(submissions.begin(), submissions.end()); }

  double launch_seconds = 0;
  double cell_seconds = 0;
  std::vector<double> submissions{0};
  int launches = 0;
  int waits = 0;
};

class Watchdog : public DeviceTest {
 protected:
  void SetUp() override {
    const backends::Description& description = runtime::Access::backend(device()).description();
    if (description.is_synchronous || !description.has_watchdog)
      GTEST_SKIP() << "it has no watchdog";
  }

  /// Gives each cell's position. Its loop looks long to the compiler, and ends at once.
  void run(const Shape& grid, int rounds) const {
    const std::vector<float> cells = kernel_.on(gpu.device).over(grid)(rounds, 0.5).read();
    std::vector<float> expected(cells.size());
    std::iota(expected.begin(), expected.end(), 0.0F);
    EXPECT_TRUE(cells == expected);
  }

  Spied<ModelGpu> gpu{device()};

 private:
  JsKernel kernel_ = js_kernel(R"(function f(rounds, stop) {
    const { x, y, z } = this.thread;
    let extra = -1;
    for (let i = 0; i < rounds; i++) {
      extra += 1;
      if (extra + 1 > stop - x - y - z) break;
    }
    return (z * this.output.y + y) * this.output.x + x + extra;
  })");
};
CELLWISE_ON_EVERY_DEVICE(Watchdog);

TEST_P(Watchdog, ALongLaunchIsCutIntoPieces) {
  gpu.spy.launch_seconds = 8;
  for (const Shape& grid : {Shape{1'000'003}, Shape{1001, 999}, Shape{7, 301, 503}}) {
    run(grid, 30'000);
    run(grid, 30'000);
  }
  EXPECT_LT(gpu.spy.longest(), 0.7);
  EXPECT_NEAR(gpu.spy.total(), 6 * 8, 1e-6);
}

TEST_P(Watchdog, ALaunchThatGrowsIsCutToo) {
  gpu.spy.launch_seconds = 0.008;
  for (int call = 0; call < 8; ++call) run({1000, 1000}, 30);
  gpu.spy.launch_seconds = 8;
  run({1000, 1000}, 30'000);
  EXPECT_LT(gpu.spy.longest(), 0.7);
}

TEST_P(Watchdog, LaunchesShareASubmissionByTheirTime) {
  gpu.spy.launch_seconds = 0.06;
  for (int call = 0; call < 30; ++call) run({1000, 1000}, 30'000);
  EXPECT_LT(gpu.spy.longest(), 0.21);
  EXPECT_GT(gpu.spy.longest(), 0.17);
}

TEST_P(Watchdog, AFastDeviceGetsWholeLaunches) {
  gpu.spy.launch_seconds = 0.003;
  run({1000, 1000}, 30'000);
  EXPECT_EQ(gpu.spy.waits, 2);
  gpu.spy.launches = 0;
  run({1000, 1000}, 30'000);
  EXPECT_THAT(gpu.spy.launches, ::testing::AnyOf(1, 4)) << "whole, unless the timing grew stale";
}

TEST_P(Watchdog, CellsThatRunSideBySideStayTogether) {
  gpu.spy.launch_seconds = gpu.spy.cell_seconds = 1;
  run({1000, 1000}, 30'000);
  gpu.spy.launches = 0;
  run({1000, 1000}, 30'000);
  EXPECT_EQ(gpu.spy.launches, 1);
}

TEST_P(Watchdog, SmallCallsNeitherWaitNorSubmit) {
  for (int call = 0; call < 100; ++call) run({16}, 10 + call);
  EXPECT_EQ(gpu.spy.waits, 0);
  EXPECT_EQ(gpu.spy.submissions.size(), 1);
}

TEST(Dispatches, CoverEachGroupOfAPieceOnce) {
  const codegen::LaunchPlan plan{.first_group_slot = ir::slot::kFirstParameter};
  ir::Uniforms block{5, 3, 4, 0, 0, 0, 5, 3, 4, 0, 0, 0, 0, 0, 0};
  const std::int32_t* const first = &block[plan.first_group_slot];
  for (const int limit : {2, 5}) {
    for (int begin = 0; begin < 60; ++begin) {
      for (int end = begin + 1; end <= 60; ++end) {
        int next = begin;
        for_each_dispatch(
            plan, block, begin, end, {limit, limit, limit}, [&](const ir::Extent3& box) {
              ASSERT_LE(std::ranges::max(box), limit);
              for (int i = 0; i < box[0] * box[1] * box[2]; ++i) {
                const int row = i / box[0];
                ASSERT_EQ(((first[2] + row / box[1]) * 3 + first[1] + row % box[1]) * 5 + first[0] +
                              i % box[0],
                          next++);
              }
            });
        ASSERT_EQ(next, end);
      }
    }
  }
}

}  // namespace
}  // namespace cellwise::testing
