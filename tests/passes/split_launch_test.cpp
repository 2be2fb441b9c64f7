// split_launch gives several programs, so it has no file in cases/.

#include "passes/memory/split_launch.hpp"

#include <gmock/gmock.h>

#include "ir/text/printer.hpp"
#include "passes/unit.hpp"

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;

/// It binds an input and two outputs.
constexpr const char* kTwoOutputs = R"(program k(a: float32[]) -> float32, float32 {
  work_group threads=64x1x1 cells=64x1x1
  @0: input 0 of float32
  @1: output 0 of float32
  @2: output 1 of float32
  %0: f32 = load @0 thread.x
  %1: f32 = neg %0
  store @1 thread.x, %1
  %2: f32 = abs %0
  store @2 thread.x, %2
}
)";

/// It binds an output and the fault record.
constexpr const char* kFaulting = R"(program k(n: int32) -> int32 {
  work_group threads=64x1x1 cells=64x1x1
  @0: output 0 of int32
  !0: "negative"
  %0: bool = lt n, 0
  fault !0 %0, thread.x, n
  %1: i32 = mul n, n
  store @0 thread.x, %1
}
)";

/// The instructions of each part, without its declarations.
std::vector<std::string> launch_parts(const std::string& program, const std::string& target) {
  const passes::Unit unit = passes::parse_unit(program + "target " + target, "program");
  std::vector<std::string> parts;
  for (const ir::Function& part : passes::split_launch(unit.function, unit.target)) {
    const std::string text = ir::print(part);
    parts.push_back(text.substr(text.find("\n  %")));
  }
  return parts;
}

TEST(SplitLaunch, EachPartComputesOnlyWhatItsOutputsNeed) {
  EXPECT_THAT(launch_parts(kTwoOutputs, "gles31 max_buffers=2"), ElementsAre(R"(
  %0: f32 = load @0 thread.x
  %1: f32 = neg %0
  store @1 thread.x, %1
}
)",
                                                                             R"(
  %0: f32 = load @0 thread.x
  %1: f32 = abs %0
  store @2 thread.x, %1
}
)"));
}

TEST(SplitLaunch, TheFaultRecordComesAfterTheLastOutput) {
  EXPECT_THAT(launch_parts(kFaulting, "gles31 max_buffers=1"), ElementsAre(R"(
  %0: i32 = mul n, n
  store @0 thread.x, %0
}
)",
                                                                           R"(
  %0: bool = lt n, 0
  fault !0 %0, thread.x, n
}
)"));
}

TEST(SplitLaunch, WhereLoopsMayBeCutThePartWithTheRecordComputesEverything) {
  EXPECT_EQ(launch_parts(kFaulting, "gles31 max_buffers=1 cuts_long_loops=true").at(1), R"(
  %0: bool = lt n, 0
  fault !0 %0, thread.x, n
  %1: i32 = mul n, n
  %2: i32 = and %1, zero
  %3: bool = ne %2, 0
  fault !0 %3, %1, %1
}
)");
}

TEST(SplitLaunch, LeavesAloneWhatFitsOrCannotBeHelped) {
  const std::string whole = kTwoOutputs;
  // Just enough bindings, none beside the input's, and a target whose draws are split already.
  for (const char* target :
       {"gles31 max_buffers=3", "gles31 max_buffers=1", "gles30 max_buffers=2"}) {
    EXPECT_THAT(launch_parts(whole, target), ElementsAre(whole.substr(whole.find("\n  %"))))
        << target;
  }
}

}  // namespace
}  // namespace cellwise::testing
