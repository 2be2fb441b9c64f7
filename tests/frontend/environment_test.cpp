#include "frontend/common/environment.hpp"

#include "frontend/fixture.hpp"

namespace cellwise::frontend {
namespace {

class EnvironmentTest : public FrontendTest {
 protected:
  /// These stand for nodes of a syntax tree, of which only the addresses matter.
  int outer = 0, inner = 0, x = 0;
  Environment<int> names{regions};
};

TEST_F(EnvironmentTest, AClosureSeesTheCallThatDefinedIt) {
  const FrameId defining = names.new_frame(&outer, kTopLevelFrame);
  names.switch_to(defining);
  names.declare(&x, 1);
  names.switch_to(names.new_frame(&outer, kTopLevelFrame));
  names.declare(&x, 2);

  const FrameId caller = names.switch_to(names.new_frame(&inner, defining));
  EXPECT_FALSE(names.is_declared(&x));
  EXPECT_EQ(names.find(&x, &outer)->meaning, 1);
  names.switch_to(caller);
  EXPECT_EQ(names.find(&x, &outer)->meaning, 2);
  names.forget(&x);
  EXPECT_EQ(names.find(&x, &outer), nullptr);
}

TEST_F(EnvironmentTest, ADeclarationInABranchIsNotVisibleAfterIt) {
  flow.branch(builder.boolean(true), [&] {
    names.declare(&x, 1);
    EXPECT_NE(names.find(&x, nullptr), nullptr);
  });
  EXPECT_EQ(names.find(&x, nullptr), nullptr);
}

TEST_F(EnvironmentTest, OnlyADominatingAssignmentIsDefinite) {
  auto& binding = names.declare(&x, 1);
  const auto assign = [&] { names.note_assignment(binding); };
  flow.branch(builder.boolean(true), assign);
  EXPECT_FALSE(names.is_definitely_assigned(binding));
  assign();
  flow.branch(builder.boolean(true), assign);
  EXPECT_TRUE(names.is_definitely_assigned(binding));
}

}  // namespace
}  // namespace cellwise::frontend
