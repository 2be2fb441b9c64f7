// The passes that bring the many ways of writing a kernel to one, each by the IR that it leaves.

#include <gtest/gtest.h>

#include "ir/text/printer.hpp"
#include "passes/fixture.hpp"
#include "passes/normalize/count_loops.hpp"
#include "passes/normalize/flatten_branches.hpp"
#include "passes/normalize/lower_reads.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/normalize/split_local_arrays.hpp"
#include "passes/normalize/unflatten_grid.hpp"
#include "passes/normalize/unroll_loops.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::testing {
namespace {

using namespace passes;

/// A kernel of one array of 100 numbers, over 64 cells.
class Normalize : public ::testing::Test {
 protected:
  void start(const std::string& body) {
    kernel = specimen("function k(a) { const x = this.thread.x; " + body + " }", {64}, {{100}});
    take(remove_exits(kernel.cell));
  }

  void take(const ir::Function& result) { kernel.cell = simplify(result, kernel.assumed); }

  void find_loops() {
    take(flatten_branches(kernel.cell));
    take(count_loops(kernel.cell, kernel.assumed));
  }

  /// The instructions, without the first line.
  std::string text() const {
    const std::string whole = ir::print(kernel.cell);
    return whole.substr(whole.find('\n'));
  }

  Specimen kernel;
};

TEST_F(Normalize, RangesDecideClampsAndComparisons) {
  start("return x < 64 ? a[Math.max(Math.min(x + 1, 99), 0)] : 7;");
  EXPECT_EQ(text(), R"(
  %0: int = native add cell.x, 1
  %1: float = read a %0
  yield %1
}
)");
}

TEST_F(Normalize, SumsOfIntsTakeOneForm) {
  start("return a[(x + 3) * 2 - x - 5] + a[1 + x];");
  EXPECT_EQ(text(), R"(
  %0: int = native add cell.x, 1
  %1: float = read a %0
  %2: float = add %1, %1
  yield %2
}
)");
}

TEST_F(Normalize, FloatsObeyNoAlgebra) {
  start("return a[x] * 0 + (a[x] - a[x]);");
  EXPECT_EQ(text(), R"(
  %0: float = read a cell.x
  %1: float = mul %0, 0f
  %2: float = sub %0, %0
  %3: float = add %1, %2
  yield %3
}
)");
}

TEST_F(Normalize, SmallBranchesBecomeSelections) {
  start("if (a[x] > 0) return 1.5; return a[x];");
  take(flatten_branches(kernel.cell));
  EXPECT_EQ(text(), R"(
  %0: float = read a cell.x
  %1: bool = lt 0f, %0
  %2: float = select %1, 1.5f, %0
  yield %2
}
)");
}

TEST_F(Normalize, AWindowAroundTheCellIsAsLongForEveryCell) {
  start("let s = 0; for (let i = x + 20; i >= x - 20; i -= 2) s += a[i]; return s;");
  find_loops();
  EXPECT_EQ(text(), R"(
  $0: float
  set $0 0f
  %0: int = for 21 {
    %1: int = native mul %0, -2
    %2: int = native add cell.x, %1
    %3: int = native add %2, 20
    %4: float = get $0
    %5: float = read a %3
    %6: float = add %4, %5
    set $0 %6
  }
  %7: float = get $0
  yield %7
}
)");
}

TEST_F(Normalize, ALoopWhoseCounterJumpsIsNotCounted) {
  start("let s = 0; for (let i = 0; i < 50; i++) { if (a[i] > 0) i++; s += a[i]; } return s;");
  find_loops();
  EXPECT_TRUE(contains(kernel.cell, kernel.cell.body, ir::Op::Loop));
}

TEST_F(Normalize, ShortLoopsAndTheirArraysAreWrittenOut) {
  start("const v = [0, 0]; for (let i = 0; i < 2; i++) v[i] = a[x + i]; return v[0] * v[1];");
  find_loops();
  take(unroll_short_loops(kernel.cell));
  take(split_local_arrays(kernel.cell));
  EXPECT_EQ(text(), R"(
  %0: float = read a cell.x
  %1: int = native add cell.x, 1
  %2: float = read a %1
  %3: float = mul %0, %2
  yield %3
}
)");
}

TEST_F(Normalize, OnlyReadsThatMayMissKeepAMask) {
  start("return a[x + 36] + a[x + 37];");
  take(lower_reads(kernel.cell));
  EXPECT_EQ(text(), R"(
  @0: input 0 of float32
  %0: int = native add cell.x, 36
  %1: float = load @0 %0
  %2: int = native add cell.x, 37
  %3: bool = lt %2, 100
  %4: float = load @0 %2, %3
  %5: float = add %1, %4
  yield %5
}
)");
}

TEST_F(Normalize, ADividedIndexBecomesTwoCoordinates) {
  start("return a[x % 16] * a[Math.floor(x / 16)];");
  ASSERT_EQ(find_row_length(kernel.cell, kernel.assumed), 16);
  take(unflatten_grid(kernel.cell, 16, kernel.assumed));
  EXPECT_EQ(text(), R"(
  in rows of 16
  %0: float = read a cell.x
  %1: float = read a cell.y
  %2: float = mul %0, %1
  yield %2
}
)");

  start("return a[x % 17];");
  EXPECT_EQ(find_row_length(kernel.cell, kernel.assumed), 0) << "17 does not divide 64";
}

}  // namespace
}  // namespace cellwise::testing
