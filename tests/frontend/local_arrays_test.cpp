#include "frontend/fixture.hpp"
#include "ir/limits.hpp"
#include "ir/verifier.hpp"

namespace cellwise::frontend {
namespace {

class LocalArraysTest : public FrontendTest {
 protected:
  LocalArrays& arrays = context.local_arrays;
  CopyCheck& copies = context.copies;
};

TEST_F(LocalArraysTest, RowsOfAnyTypeCanBeFilledCopiedAndRead) {
  const LocalArray grid = arrays.declare(ir::kFloat32, {2, 3}, span);
  const LocalArray row = grid.row_at(arrays.position(grid, builder.cell(1)));
  EXPECT_EQ(grid.size(), 6);
  EXPECT_EQ(row.length(), 3);
  EXPECT_FALSE(row.has_rows());

  const LocalArray ones = arrays.declare(ir::kFloat32, {3}, span);
  arrays.fill(ones, builder.real(1));
  arrays.copy(row, ones);
  context.function.outputs = {{}};
  builder.yield({arrays.get(row, arrays.position(row, builder.cell(0)))});
  EXPECT_NO_THROW(ir::verify(context.function, "test"));
}

TEST_F(LocalArraysTest, OnlyALongArrayIsFilledByALoop) {
  arrays.fill(arrays.declare(ir::kInt32, {4, 4}, span), builder.integer(0));
  EXPECT_THAT(operations(), testing::Not(testing::Contains(ir::Op::For)));
  arrays.fill(arrays.declare(ir::kInt32, {17}, span), builder.integer(0));
  EXPECT_THAT(operations(), testing::Contains(ir::Op::For));
}

TEST_F(LocalArraysTest, RefusesAnArrayThatIsTooLarge) {
  arrays.declare(ir::kInt32, {ir::kMaxLocalArrayLength}, span);
  const auto declare_huge = [&] { arrays.declare(ir::kInt32, {65536, 65536}, span); };
  EXPECT_THAT(declare_huge, is_refused("at most"));
}

TEST_F(LocalArraysTest, ACopyIsAHazardOnceOneSideIsWrittenAndTheOtherRead) {
  const CopyCheck::Id original = copies.allocate(), copy = copies.allocate();
  copies.copy(original, copy, span);
  copies.read(original);
  copies.write(copy, span);
  copies.read(copy);
  EXPECT_THAT(copies.find_hazards(), testing::IsEmpty());
  copies.read(original);
  EXPECT_EQ(copies.find_hazards().size(), 2U);
}

TEST_F(LocalArraysTest, AReadInTheNextIterationFollowsTheWrite) {
  const CopyCheck::Id original = copies.allocate(), copy = copies.allocate();
  copies.copy(original, copy, span);
  copies.enter_loop();
  copies.read(original);
  copies.write(copy, span);
  copies.leave_loop();
  EXPECT_EQ(copies.find_hazards().size(), 2U);
}

}  // namespace
}  // namespace cellwise::frontend
