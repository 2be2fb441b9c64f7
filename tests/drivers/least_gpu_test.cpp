// What must hold on a driver that gives no more than its specification promises.

#include <gmock/gmock.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <numeric>

#include "codegen/launch_plan.hpp"
#include "codegen/shader.hpp"
#include "support/devices.hpp"
#include "support/spy.hpp"

namespace cellwise::testing {
namespace {

using ::testing::HasSubstr;

class FourBuffers : public Spy {
 public:
  explicit FourBuffers(const Device& real) : Spy(real) { claimed().target.max_buffers = 4; }

  std::unique_ptr<backends::Executable> compile(const ir::Function& program) override {
    EXPECT_LE(codegen::plan_launch(program).bindings.size(), 4) << program.name;
    programs.push_back(program);
    return Spy::compile(program);
  }

  std::vector<ir::Function> programs;
};

class LeastGpu : public DeviceTest {
 protected:
  void SetUp() override {
    if (GetParam() != "gles31" && GetParam() != "webgpu") GTEST_SKIP() << "no compute shaders";
  }

  Spied<FourBuffers> gpu{device()};
};
CELLWISE_ON_EVERY_DEVICE(LeastGpu);

TEST_P(LeastGpu, RunsEveryAlgorithm) {
  std::vector<int> numbers(5003);
  for (int i = 0; i < std::ssize(numbers); ++i) numbers[i] = i * 7919 % 1013;
  const auto results_on = [&](const Device& device) {
    const Array<int> keys = device.upload(numbers);
    const Array<int> sums = inclusive_scan(keys);
    const auto [kept, count] = compact(keys, [](Int key) { return key % 3 == 0; });
    const auto [sorted, moved] = sort(keys, sums);
    return std::vector{sums.read(),
                       kept.read(),
                       count.read(),
                       sorted.read(),
                       moved.read(),
                       argsort(keys, Order::Descending).read(),
                       argmin(sums).read(),
                       argmax(keys).read(),
                       sum(keys).read(),
                       histogram(keys, 9, 0, 1024).read(),
                       bincount(keys, 99).read(),
                       scatter_add(keys, keys, 5000).read()};
  };
  EXPECT_TRUE(results_on(gpu.device) == results_on(reference()));
}

// A plain read may give a stale word for ever, so no driver that is kind can show the fault.
TEST_P(LeastGpu, ASumOfFloatsRetriesFromWhatItsSwapFound) {
  const auto indices = gpu.device.zeros<int>(3000);
  const auto halves = gpu.device.upload(std::vector(3000, 0.5F));
  EXPECT_EQ(scatter_add(indices, halves, 5000).read()[0], 1500);
  const ir::Function& program = gpu.spy.programs.back();
  EXPECT_THAT(codegen::print_glsl(program), HasSubstr("coherent buffer cw_output"));
  int loops = 0;
  walk(program, [&](ir::Value, const ir::Inst& inst) {
    if (inst.op != ir::Op::Loop) return;
    ++loops;
    EXPECT_TRUE(contains(program, inst.body, ir::Op::CompareExchange));
    EXPECT_FALSE(contains(program, inst.body, ir::Op::Load));
  });
  EXPECT_GT(loops, 0);
}

}  // namespace
}  // namespace cellwise::testing
