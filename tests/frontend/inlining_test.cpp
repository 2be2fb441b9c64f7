#include <functional>

#include "frontend/fixture.hpp"

namespace cellwise::frontend {
namespace {

class InliningTest : public FrontendTest {
 protected:
  Call call_from(const int& expression) const { return {&function, &expression, "f", span, span}; }

  /// These stand for nodes of a syntax tree, of which only the addresses matter.
  int function = 0, first = 0, second = 0, variable = 0;
  CallStack& calls = context.call_stack;
};

TEST_F(InliningTest, RefusesRecursionButNotASecondActivation) {
  calls.push(call_from(first));
  calls.push(call_from(second));
  EXPECT_THAT([&] { calls.push(call_from(second)); }, is_refused("'f' calls itself"));
  calls.at_top_level([&] {
    EXPECT_EQ(sites.context(), kNoSite);
    calls.push(call_from(second));
    calls.pop();
  });
}

TEST_F(InliningTest, EachCallHasItsOwnSitesAndKeepsThem) {
  const auto site_in = [&](const int& expression) {
    calls.push(call_from(expression));
    const Site site = sites.of(&variable);
    calls.pop();
    return site;
  };
  const Site site = site_in(first);
  EXPECT_NE(site_in(second), site);
  EXPECT_EQ(site_in(first), site);
  EXPECT_EQ(sites.context(), kNoSite);
}

TEST_F(InliningTest, ASoleReturnEmitsNothing) {
  calls.push(call_from(first));
  calls.lower_body([&] {
    EXPECT_TRUE(calls.is_sole_return());
    calls.emit_return();
    EXPECT_FALSE(flow.is_reachable());
  });
  EXPECT_TRUE(flow.is_reachable());
  EXPECT_THAT(operations(), testing::IsEmpty());
}

TEST_F(InliningTest, AnEarlyReturnLeavesTheBody) {
  calls.push(call_from(first));
  calls.lower_body([&] {
    flow.branch(builder.boolean(true), [&] {
      EXPECT_FALSE(calls.is_sole_return());
      calls.emit_return();
    });
    EXPECT_FALSE(calls.is_sole_return());
  });
  EXPECT_THAT(operations(), testing::Contains(ir::Op::Exit));
}

TEST_F(InliningTest, TheBudgetBoundsNesting) {
  const std::function<void(int)> nest = [&](int depth) {
    const Budget::Step step(context.budget, span);
    if (depth > 1) nest(depth - 1);
  };
  nest(kMaxInlinedNesting);
  nest(kMaxInlinedNesting);
  EXPECT_THAT([&] { nest(kMaxInlinedNesting + 1); }, is_refused("nested more than"));
}

TEST_F(InliningTest, TheBudgetBoundsWork) {
  const auto work = [&] { const Budget::Step step(context.budget, span); };
  for (int i = 0; i < kMaxInlinedSize; ++i) work();
  EXPECT_THAT(work, is_refused("operations"));
}

}  // namespace
}  // namespace cellwise::frontend
