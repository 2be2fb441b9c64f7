#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "cellwise/error.hpp"
#include "frontend/common/function_context.hpp"

namespace cellwise::frontend {

/// An empty function, and a line of source for messages to point at.
class FrontendTest : public testing::Test {
 protected:
  /// The operations of the whole function, each construct before its bodies.
  std::vector<ir::Op> operations() const {
    std::vector<ir::Op> found;
    ir::walk(context.function, [&](ir::Value, const ir::Inst& inst) { found.push_back(inst.op); });
    return found;
  }

  static auto is_refused(const char* text) {
    return testing::ThrowsMessage<CompileError>(testing::HasSubstr(text));
  }

  const Source source{"k.py", "f(x)"};
  const Span span{&source, 0, 4};
  Sites sites;
  FunctionContext context{sites};
  ir::Builder& builder = context.builder;
  Regions& regions = context.regions;
  ControlFlow& flow = context.flow;
};

}  // namespace cellwise::frontend
