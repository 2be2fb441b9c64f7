// join_draws takes several programs, so it has no file in cases/.

#include <gmock/gmock.h>

#include "ir/text/parser.hpp"
#include "ir/text/printer.hpp"
#include "ir/verifier.hpp"
#include "passes/fragment/draws.hpp"

namespace cellwise::testing {
namespace {

constexpr const char* kFirstDraw = R"(program k(n: int32) -> int32, float32 {
  work_group threads=8x1x1 cells=1x1x1
  @0: output 0 of int32
  !0: "first"
  $last: i32
  %i: i32 = for n {
    set $last %i
  }
  %last: i32 = get $last
  fault !0 false, thread.x, n
  store @0 0, %last
}
)";

constexpr const char* kSecondDraw = R"(program k(n: int32) -> int32, float32 {
  work_group threads=8x1x1 cells=1x1x1
  @0: output 1 of float32
  !0: "first"
  !1: "second"
  $half: f32
  set $half 0.5f
  %half: f32 = get $half
  fault !1 false, thread.x, n
  store @0 0, %half
}
)";

std::string joined_draws(const std::vector<ir::Function>& draws) {
  const ir::Function program = passes::join_draws(draws);
  ir::verify(program, "join_draws");
  return ir::print(program);
}

TEST(JoinDraws, EachDrawIsAScopeWithItsOwnBuffersAndVariables) {
  EXPECT_EQ(joined_draws({ir::parse(kFirstDraw), ir::parse(kSecondDraw)}),
            R"(program k(n: int32) -> int32, float32 {
  work_group threads=8x1x1 cells=1x1x1
  @0: output 0 of int32
  @1: output 1 of float32
  !0: "first"
  !1: "second"
  $0: i32
  $1: f32
  %0 = scope {
    %1: i32 = for n {
      set $0 %1
    }
    %2: i32 = get $0
    fault !0 false, thread.x, n
    store @0 0, %2
  }
  %3 = scope {
    set $1 0.5f
    %4: f32 = get $1
    fault !1 false, thread.x, n
    store @1 0, %4
  }
}
)");
}

TEST(JoinDraws, OneDrawGainsOnlyItsScope) {
  EXPECT_EQ(joined_draws({ir::parse(kSecondDraw)}), R"(program k(n: int32) -> int32, float32 {
  work_group threads=8x1x1 cells=1x1x1
  @0: output 1 of float32
  !0: "first"
  !1: "second"
  $0: f32
  %0 = scope {
    set $0 0.5f
    %1: f32 = get $0
    fault !1 false, thread.x, n
    store @0 0, %1
  }
}
)");
}

}  // namespace
}  // namespace cellwise::testing
