// What a kernel's derivative is made of.

#include <gmock/gmock.h>

#include "ir/text/printer.hpp"
#include "passes/fixture.hpp"
#include "passes/gradient/plan.hpp"

namespace cellwise::testing {
namespace {

namespace gradient = passes::gradient;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr int kSide = 256;

/// With respect to `a`, where it, `b` and the grid are squares.
gradient::Request request_for(const std::string& body) {
  const std::vector square{kSide, kSide};
  const std::string text =
      "function k(a, b) { const {x, y} = this.thread; let s = 0; " + body + "}";
  gradient::Request request{.opening = {.own = 2, .rank = 2}};
  request.cell =
      gradient::open_cell(specimen(text, square, {square, square}).cell, request.opening);
  request.typical = ir::Uniforms(ir::slot::count(request.cell));
  const auto slot = [&](int parameter) { return ir::slot::of_parameter(request.cell, parameter); };
  std::fill_n(request.typical.begin() + ir::slot::kSize, 3, 1);
  std::fill_n(request.typical.begin() + ir::slot::kEnd, 3, 1);
  std::fill_n(request.typical.begin() + slot(0), 4, kSide);
  std::fill_n(request.typical.begin() + slot(request.opening.extent(0)), 2, kSide);
  for (const std::int32_t word : request.typical) request.ranges.push_back({word, word});
  request.is_varied.resize(request.cell.parameters.size());
  request.is_varied[0] = true;
  return request;
}

/// The text of each launch from its first instruction on.
std::string code_of(const gradient::Plan& plan) {
  std::string code;
  for (const gradient::Launch& launch : plan.launches) {
    const std::string text = ir::print(launch.cell);
    code += text.substr(text.find("\n  %"));
  }
  return code;
}

bool accumulates(const gradient::Plan& plan) {
  return std::ranges::any_of(plan.launches, [](const gradient::Launch& launch) {
    return contains(launch.cell, launch.cell.body, ir::Op::Write);
  });
}

gradient::Plan reversed(const std::string& body) {
  return gradient::plan_reverse(request_for(body));
}

TEST(ForwardMode, AProductBecomesThatOfTheTangent) {
  EXPECT_EQ(code_of(gradient::plan_forward(request_for("return a[y][x + 1] * b[y][x];"))), R"(
  %0: i32 = add [no_wrap] cell.x, 1
  %1: f32 = read tangent11 cell.y, %0
  %2: f32 = read b cell.y, cell.x
  %3: f32 = mul %1, %2
  yield %3
}
)");
}

TEST(ReverseMode, AShiftedReadBecomesAGatherFromTheOtherSide) {
  EXPECT_EQ(code_of(reversed("return a[y][x + 1] * b[y][x];")), R"(
  %0: f32 = read cotangent11 cell.y, cell.x
  %1: i32 = add [no_wrap] cell.x, -1
  %2: i32 = div %1, 1
  %3: bool = ult %2, 256
  %4: f32 = read b cell.y, %2
  %5: f32 = read cotangent10 cell.y, %2
  %6: f32 = mul %4, %5
  %7: bool = is_nan %6
  %8: bool = eq %5, 0f
  %9: bool = and %7, %8
  %10: f32 = select %9, 0f, %6
  %11: f32 = select %3, %10, 0f
  %12: f32 = add %11, 0f
  %13: f32 = add %0, %12
  yield %13
}
)");
}

TEST(ReverseMode, AProductOfMatricesIsOneLoopAndKeepsNothing) {
  const gradient::Plan plan =
      reversed("for (let k = 0; k < b.length; k++) s += a[y][k] * b[k][x]; return s;");
  ASSERT_EQ(plan.launches.size(), 1);
  EXPECT_FALSE(accumulates(plan)) << code_of(plan);
  EXPECT_THAT(plan.stages, IsEmpty());
}

TEST(ReverseMode, ARowsSumIsKeptAndReversedOnce) {
  const gradient::Plan plan = reversed("for (const v of a[y]) s += v; return a[y][x] / s;");
  EXPECT_THAT(plan.kept, Not(IsEmpty()));
  EXPECT_FALSE(accumulates(plan)) << code_of(plan);
}

TEST(ReverseMode, OnlyAStateWithADerivativeNeedsCheckpoints) {
  const auto keeps_checkpoints = [](const std::string& step) {
    const gradient::Plan plan =
        reversed("let i = x; for (let k = 0; k < 200; k++) { i = (i * 5 + 1) & 255; " + step +
                 " } return s;");
    return std::ranges::any_of(plan.launches, [](const gradient::Launch& launch) {
      return contains(launch.cell, launch.cell.body, ir::Op::SetAt);
    });
  };
  EXPECT_FALSE(keeps_checkpoints("s += a[y][i] * a[y][i];"));
  EXPECT_TRUE(keeps_checkpoints("s = s * s + a[y][i];"));
}

TEST(ReverseMode, TheShiftOfASumOfExponentialsNeedsNoLoop) {
  const auto launches_with_loops = [](const std::string& start) {
    const gradient::Plan plan = reversed(
        "s = " + start + "; for (const v of b[y]) s += Math.exp(v - a[y][0]); return b[y][x] / s;");
    return std::ranges::count_if(plan.launches, [](const gradient::Launch& launch) {
      return contains(launch.cell, launch.cell.body, ir::Op::For);
    });
  };
  EXPECT_EQ(launches_with_loops("0") + 1, launches_with_loops("1"));
}

TEST(ReverseMode, AnIndexFromDataAccumulates) {
  EXPECT_TRUE(accumulates(reversed("return a[y][b[y][x]];")));
}

}  // namespace
}  // namespace cellwise::testing
