#include "passes/compose/fuse.hpp"

#include <gtest/gtest.h>

#include "ir/text/parser.hpp"
#include "ir/text/printer.hpp"
#include "passes/compose/formula.hpp"
#include "passes/compose/use_windows.hpp"
#include "passes/fixture.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::testing {
namespace {

const char* const kSlope = R"(cell slope(a: float32[] zero) -> float32 {
  %0: i32 = add cell.x, 1
  %1: f32 = read a %0
  %2: f32 = read a cell.x
  %3: f32 = sub %1, %2
  yield %3
})";

/// A launch over 100 cells.
passes::Assumptions launch_of(const ir::Function& cell, const ir::Uniforms& parameters) {
  ir::Uniforms uniforms{100, 1, 1, 0, 0, 0, 100, 1, 1, 0, 0, 0};
  uniforms.insert(uniforms.end(), parameters.begin(), parameters.end());
  return passes::Assumptions::exactly(cell, uniforms);
}

std::string simplified(const ir::Function& cell, const passes::Assumptions& assumed) {
  return ir::print(passes::simplify(cell, assumed));
}

TEST(Fuse, ComputesTheProducerAtEachReadAndSharesItsLoads) {
  const ir::Function slope = ir::parse(kSlope);
  const passes::Assumptions assumed = launch_of(slope, {100});
  const ir::Function fused = passes::fuse({{slope, assumed}, 0, {slope, assumed}, 0});
  EXPECT_EQ(simplified(fused, launch_of(fused, {100, 100, 100, 1, 1})),
            R"(cell slope(a: int32, #2 "a": float32[], #3 "grid": int32x3) -> float32 {
  %0: i32 = add [no_wrap] cell.x, 1
  %1: bool = lt %0, 100
  %2: i32 = add [no_wrap] cell.x, 2
  %3: f32 = read #2 %2
  %4: f32 = read #2 %0
  %5: f32 = sub %3, %4
  %6: f32 = select %1, %5, 0f
  %7: f32 = read #2 cell.x
  %8: f32 = sub %4, %7
  %9: f32 = sub %6, %8
  yield %9
}
)");
}

TEST(Fuse, MergesParametersThatAreOneArray) {
  const ir::Function product = ir::parse(R"(
cell product(a: float32[] zero, b: float32[] zero) -> float32 {
  %0: f32 = read a cell.x
  %1: f32 = read b cell.x
  %2: f32 = mul %0, %1
  yield %2
})");
  const ir::Function merged = passes::merge_arrays(product, 0, 1);
  EXPECT_EQ(simplified(merged, launch_of(merged, {100, 100})),
            R"(cell product(a: float32[], b: int32) -> float32 {
  %0: f32 = read a cell.x
  %1: f32 = mul %0, %0
  yield %1
}
)");
}

TEST(Fuse, TakesOnlyFormulas) {
  const auto is_formula = [](const std::string& body) {
    const Specimen kernel = specimen("function f(a) { " + body + " }", {100}, {{100}});
    return passes::as_formula(kernel.cell, kernel.assumed).has_value();
  };
  EXPECT_TRUE(is_formula("let s = 0; for (let i = 0; i < 9; i++) s += a[i]; return s;"));
  EXPECT_FALSE(is_formula("let s = 0; for (let i = 0; i < 99; i++) s += a[i]; return s;"));
  EXPECT_FALSE(is_formula("return Math.random();"));
}

TEST(Windows, KeepTheBoundaryOfTheWholeArray) {
  const ir::Function slope = ir::parse(kSlope);
  const ir::Function part = passes::use_windows(slope, launch_of(slope, {100}).typical, {0});
  passes::Assumptions assumed = launch_of(part, {120, 0, 0, 0, 2, 0, 0});
  assumed.ranges[ir::slot::of_parameter(part, 1)] = {0, 50};
  EXPECT_EQ(simplified(part, assumed),
            R"(cell slope(a: float32[], origin: int32x3, shift: int32x3) -> float32 {
  %0: i32 = add [no_wrap] origin.0, cell.x
  %1: i32 = add [no_wrap] %0, 1
  %2: bool = lt %1, 100
  %3: i32 = add [no_wrap] cell.x, 3
  %4: f32 = read a %3
  %5: f32 = select %2, %4, 0f
  %6: bool = lt %0, 100
  %7: i32 = add [no_wrap] cell.x, 2
  %8: f32 = read a %7
  %9: f32 = select %6, %8, 0f
  %10: f32 = sub %5, %9
  yield %10
}
)");
}

}  // namespace
}  // namespace cellwise::testing
