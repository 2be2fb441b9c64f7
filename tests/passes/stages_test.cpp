// Where kernels are cut into stages. tests/random checks that no cut changes a result.

#include <gmock/gmock.h>

#include "ir/targets.hpp"
#include "ir/text/printer.hpp"
#include "passes/fixture.hpp"
#include "passes/stages/plan_stages.hpp"

namespace cellwise::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr double kAmpleBytes = 1 << 30;
const std::vector<int> kSquare{2048, 2048};

passes::Stage plan(const Specimen& kernel, double max_bytes = kAmpleBytes) {
  return passes::plan_stages(kernel.cell, kernel.assumed, ir::targets::cpu(), {max_bytes});
}

/// What each launch but the last computes its values for.
std::vector<std::string> earlier_stages(const passes::Stage& last) {
  std::vector<std::string> descriptions;
  for_each_stage(last, [&](const passes::Stage&, std::string_view description) {
    if (!description.empty()) descriptions.emplace_back(description);
  });
  return descriptions;
}

Specimen over_a_square(const std::string& body) {
  return specimen("function k(a, b) { const {x, y} = this.thread; let s = 0; " + body + " }",
                  kSquare, {kSquare, kSquare});
}

const std::string kShareOfRow = "for (const v of a[y]) s += v; return a[y][x] / s;";
const std::string kRunningTotal = "for (let k = 0; k <= x; k++) s += a[y][k]; return s;";

TEST(Stages, ARowsSumMovesToAnEarlierLaunch) {
  const passes::Stage last = plan(over_a_square(kShareOfRow));
  ASSERT_THAT(earlier_stages(last), ElementsAre("once for each y"));
  const passes::Stage& first = last.producers[0].stage;
  EXPECT_TRUE(contains(first.cell, first.cell.body, ir::Op::For)) << print(first.cell);
  EXPECT_FALSE(contains(last.cell, last.cell.body, ir::Op::For)) << print(last.cell);
  EXPECT_EQ(first.assumed.typical_extent(0), 2048);
  EXPECT_EQ(first.assumed.typical_extent(1), 1);
}

TEST(Stages, TwoLoopsOverAColumnShareOne) {
  const Specimen kernel = over_a_square(R"(
      let top = 0;
      for (const row of a) top = Math.max(top, row[x]);
      for (const row of a) s += Math.exp(row[x] - top);
      return Math.exp(a[y][x] - top) / s;)");
  EXPECT_THAT(earlier_stages(plan(kernel)), ElementsAre("once for each x"));
}

TEST(Stages, WhatARowSharesInsideALoopIsComputedOnce) {
  const Specimen kernel = over_a_square(R"(
      for (let j = 0; j < a.length; j++) {
        let score = 0;
        for (let k = 0; k < 64; k++) score += a[y][k] * a[j][k];
        s += score * b[j][x];
      }
      return s;)");
  EXPECT_THAT(earlier_stages(plan(kernel)), ElementsAre("once for each y and iteration of a loop"));
}

TEST(Stages, AGrowingSumBecomesAScanUnlessItsOrderIsStrict) {
  Specimen kernel = over_a_square(kRunningTotal);
  EXPECT_THAT(earlier_stages(plan(kernel)), Contains("once for each y and 8th step of a scan"));
  kernel.cell.math = MathMode::Strict;
  EXPECT_THAT(earlier_stages(plan(kernel)), IsEmpty());
}

TEST(Stages, AProductStaysWhole) {
  const Specimen kernel =
      over_a_square("for (let k = 0; k < a.length; k++) s += a[y][k] * b[k][x]; return s;");
  EXPECT_THAT(earlier_stages(plan(kernel)), IsEmpty());
}

TEST(Stages, AGpuCutsALongProductOfFewCellsIntoChunks) {
  const Specimen kernel = specimen(
      "function k(a, b) { const {x, y} = this.thread; let s = 0; "
      "for (let k = 0; k < b.length; k++) s += a[y][k] * b[k][x]; return s; }",
      {256, 256}, {{256, 1 << 18}, {1 << 18, 256}});
  const passes::Stage last =
      passes::plan_stages(kernel.cell, kernel.assumed, ir::targets::cuda(90), {kAmpleBytes});
  ASSERT_EQ(last.producers.size(), 1);
  const passes::Assumptions& first = last.producers[0].stage.assumed;
  EXPECT_EQ(first.typical_extent(0), 256);
  EXPECT_EQ(first.typical_extent(1), 256);
  EXPECT_GE(first.typical_extent(2), 16);
}

TEST(Stages, NoTemporaryArrayExceedsTheLimit) {
  EXPECT_THAT(earlier_stages(plan(over_a_square(kShareOfRow), 4 * 2047)), IsEmpty());
}

}  // namespace
}  // namespace cellwise::testing
