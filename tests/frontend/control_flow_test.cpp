#include "frontend/fixture.hpp"

namespace cellwise::frontend {
namespace {

using ir::Op;
using testing::ElementsAre;
using ControlFlowTest = FrontendTest;

TEST_F(ControlFlowTest, CodeAfterABranchIsReachableIfEitherSideFallsThrough) {
  const ir::Value test = builder.boolean(true);
  flow.scope([&](ExitTarget& target) {
    const auto leave = [&] { flow.leave(target); };
    flow.branch(test, leave);
    EXPECT_TRUE(flow.is_reachable());
    flow.branch(test, [] {}, leave);
    EXPECT_TRUE(flow.is_reachable());
    flow.branch(test, leave, leave);
    EXPECT_FALSE(flow.is_reachable());
  });
  EXPECT_TRUE(flow.is_reachable());
}

TEST_F(ControlFlowTest, AScopeThatIsLeftOnlyAtItsEndDisappears) {
  Regions::Id inside = Regions::kNone;
  flow.scope([&](ExitTarget& target) {
    inside = regions.current();
    builder.cell(0);
    flow.leave(target);
  });
  EXPECT_THAT(operations(), ElementsAre(Op::Cell));
  EXPECT_TRUE(regions.is_open(inside));
}

TEST_F(ControlFlowTest, AScopeThatIsLeftEarlyStays) {
  Regions::Id inside = Regions::kNone;
  flow.scope([&](ExitTarget& target) {
    inside = regions.current();
    flow.branch(builder.boolean(true), [&] { flow.leave(target); });
  });
  EXPECT_THAT(operations(), ElementsAre(Op::Scope, Op::Constant, Op::If, Op::Exit));
  EXPECT_FALSE(regions.is_open(inside));
}

TEST_F(ControlFlowTest, OnlyALoopWithACountOrAnExitEnds) {
  flow.loop(builder.integer(3), [](ExitTarget&) {});
  EXPECT_TRUE(flow.is_reachable());
  flow.loop({}, [&](ExitTarget& loop) { flow.leave(loop); });
  EXPECT_TRUE(flow.is_reachable());
  flow.loop({}, [](ExitTarget&) {});
  EXPECT_FALSE(flow.is_reachable());
}

TEST_F(ControlFlowTest, ThePrologueRunsFirstAndAfterWhatItNeeds) {
  Regions::Id prologue = Regions::kNone;
  flow.branch(builder.boolean(true), [&] {
    regions.fill_prologue([&] {
      prologue = regions.current();
      builder.cell(0);
      regions.fill_prologue([&] { builder.size(0); });
    });
  });
  regions.insert_prologue();
  EXPECT_THAT(operations(), ElementsAre(Op::Uniform, Op::Cell, Op::Constant, Op::If));
  EXPECT_TRUE(regions.is_open(prologue));
}

}  // namespace
}  // namespace cellwise::frontend
