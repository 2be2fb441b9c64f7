#include "passes/compose/share_cell.hpp"

#include <gtest/gtest.h>

#include "ir/text/printer.hpp"
#include "passes/pass.hpp"

namespace cellwise::testing {
namespace {

TEST(ShareCell, CoordinatesAndExtentsStayThoseOfTheWholeAndRowsAreShifted) {
  const passes::Unit unit = passes::parse_unit(R"(cell k(a: int32[][] wrap, b: int32[]) -> int32 {
  %cut: i32 = read a cell.y, a.extent0
  %whole: i32 = read b size.y
  %sum: i32 = add %cut, %whole
  yield %sum
})",
                                               "case");
  EXPECT_EQ(
      ir::print(passes::share_cell(unit.function, 1, {0, passes::kUncut})),
      R"(cell k(a: int32[][] wrap, b: int32[], origin: int32, whole: int32, first0: int32, whole0: int32) -> int32 {
  %0: i32 = add cell.y, origin
  %1: i32 = sub %0, first0
  %2: i32 = read a %1, whole0
  %3: i32 = read b whole
  %4: i32 = add %2, %3
  yield %4
}
)");
}

}  // namespace
}  // namespace cellwise::testing
