#include "ir/verifier.hpp"

#include <gmock/gmock.h>

#include <functional>

#include "cellwise/error.hpp"
#include "ir/expr.hpp"
#include "ir/text/printer.hpp"

namespace cellwise::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Function build(const std::function<Value(Builder&)>& body) {
  Function function;
  function.name = "example";
  function.parameters = {{.name = "a", .rank = 1}};
  function.outputs = {{}};
  Builder builder(function);
  builder.yield({body(builder)});
  return function;
}

void expect_refusal(const std::function<Value(Builder&)>& body, const char* rule) {
  EXPECT_THAT([&] { verify(build(body), "test"); }, ThrowsMessage<InternalError>(HasSubstr(rule)));
}

TEST(Ir, VerifiesAndPrintsALoop) {
  const Function function = build([](Builder& b) {
    const int sum = b.variable(kFloat32);
    b.repeat(b.extent(0, 0), [&](Value i) {
      const Expr before(b, b.get(sum));
      b.set(sum, before + b.read(0, {i}));
    });
    return b.get(sum);
  });
  verify(function, "test");
  EXPECT_EQ(print(function), R"(cell example(a: float32[]) -> float32 {
  $0: f32
  %0: i32 = for a.extent0 {
    %1: f32 = get $0
    %2: f32 = read a %0
    %3: f32 = add %1, %2
    set $0 %3
  }
  %4: f32 = get $0
  yield %4
}
)");
}

TEST(Verifier, RefusesAValueThatOutlivesItsBlock) {
  expect_refusal(
      [](Builder& b) {
        Value inner;
        b.if_then(b.boolean(true), [&] { inner = b.real(1); });
        return inner;
      },
      "not visible");
}

TEST(Verifier, RefusesWrongTypes) {
  expect_refusal([](Builder& b) { return b.op(Op::Add, {b.integer(1), b.real(1)}); }, "wrong type");
  expect_refusal([](Builder& b) { return b.op(Op::Xor, {b.real(1), b.real(1)}); }, "not defined");
  expect_refusal([](Builder& b) { return b.integer(1); }, "wrong type");
  expect_refusal([](Builder& b) { return b.read(0, {b.cell(0), b.cell(1)}); },
                 "number of operands");
}

TEST(Verifier, RefusesMisplacedControlFlow) {
  expect_refusal(
      [](Builder& b) {
        b.break_if(b.boolean(true));
        return b.real(0);
      },
      "directly in a loop");
  expect_refusal(
      [](Builder& b) {
        b.exit(b.open(Op::Scope));
        b.real(0);
        b.close();
        return b.real(0);
      },
      "must end its block");
  expect_refusal(
      [](Builder& b) {
        b.barrier();
        return b.real(0);
      },
      "scheduled program");
}

}  // namespace
}  // namespace cellwise::ir
