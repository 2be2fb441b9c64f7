// The pass and the back end that the page on contributing shows.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>

#include "backends/host/host_backend.hpp"
#include "backends/reference/interpreter.hpp"
#include "ir/rewriter.hpp"
#include "ir/text/printer.hpp"
#include "runtime/access.hpp"

namespace cellwise {
namespace {

#include "manual/contributing/adding-a-back-end.inc"
#include "manual/contributing/adding-a-pass.inc"

TEST(Contributing, APass) {
  ir::Function function{{.name = "f", .outputs = {{Storage::Int32}}}};
  ir::Builder builder(function);
  const ir::Expr x(builder, builder.cell(0));
  builder.yield({x + x + 1});
  EXPECT_THAT(ir::print(double_sums(function)),
              ::testing::HasSubstr("%0: i32 = mul cell.x, 2\n  %1: i32 = add %0, 1"));
}

TEST(Contributing, ABackEnd) {
  const Device plain = runtime::Access::adopt("plain", std::make_unique<Plain>());
  const JsKernel next = js_kernel("a => a[this.thread.x + 1]");
  EXPECT_THAT(next(plain.upload({1.0F, 2.0F})).read(), ::testing::ElementsAre(2, 0));
  EXPECT_THROW(next.with({.checked = true})(plain.zeros(2)).wait(), KernelFault);
}

}  // namespace
}  // namespace cellwise
