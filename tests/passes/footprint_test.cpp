#include "passes/analysis/footprint.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "passes/fixture.hpp"

namespace cellwise::testing {
namespace {

/// What these cells of a 100 by 50 grid read of `a`, which is as large, as "rows, columns".
std::string footprint(const std::string& body, ir::Interval x, ir::Interval y,
                      Boundary boundary = Boundary::Zero) {
  Specimen kernel = specimen("function f(a, b) { const { x, y } = this.thread; " + body + " }",
                             {100, 50}, {{50, 100}, {100}});
  kernel.cell.parameters[0].boundary = boundary;
  passes::Box cells;
  cells.axes[0] = x;
  cells.axes[1] = y;
  const auto box = passes::Footprints(kernel.cell, kernel.assumed.typical).of(cells)[0];
  if (!box) return "nothing";
  return fmt::format("{}..{}, {}..{}", box->axes[1].low, box->axes[1].high, box->axes[0].low,
                     box->axes[0].high);
}

TEST(Footprint, FollowsTheIndices) {
  const auto of = [](const std::string& body) { return footprint(body, {20, 29}, {10, 14}); };
  EXPECT_EQ(of("return a[y - 1][x] + a[y][x + 2];"), "9..14, 20..31");
  EXPECT_EQ(of("return a[y >> 1][2 * x + 1];"), "5..7, 41..59");
  EXPECT_EQ(of("return a[x][y];"), "20..29, 10..14");
  EXPECT_EQ(of("return b[x];"), "nothing");
  EXPECT_EQ(of("return a[y][b[x]];"), "10..14, 0..99");
  EXPECT_EQ(of("let s = 0; for (let i = -3; i < 40; i++) s += a[y][x + i]; return s;"),
            "10..14, 17..68");
}

TEST(Footprint, AppliesTheBoundaryRule) {
  const std::string shift = "return a[y - 5][x + 1];";
  EXPECT_EQ(footprint(shift, {90, 99}, {0, 9}), "0..4, 91..99");
  EXPECT_EQ(footprint(shift, {90, 99}, {0, 3}), "nothing");
  EXPECT_EQ(footprint(shift, {90, 99}, {0, 3}, Boundary::Clamp), "0..0, 91..99");
  EXPECT_EQ(footprint(shift, {90, 99}, {0, 3}, Boundary::Wrap), "45..48, 0..99");
  EXPECT_EQ(footprint(shift, {80, 89}, {5, 9}, Boundary::Flat), "0..4, 81..90");
  EXPECT_EQ(footprint(shift, {90, 99}, {5, 9}, Boundary::Flat), "0..5, 0..99");
}

}  // namespace
}  // namespace cellwise::testing
