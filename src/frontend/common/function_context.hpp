#pragma once

#include "frontend/common/budget.hpp"
#include "frontend/common/call_stack.hpp"
#include "frontend/common/control_flow.hpp"
#include "frontend/common/copy_check.hpp"
#include "frontend/common/local_arrays.hpp"
#include "frontend/common/regions.hpp"
#include "frontend/common/sites.hpp"
#include "ir/builder.hpp"

namespace cellwise::frontend {

/// An empty cell function, with the tools to fill it from the syntax tree of any language.
struct FunctionContext {
  /// `all_sites` may have served earlier attempts at the same kernel.
  explicit FunctionContext(Sites& all_sites) : sites(all_sites) { sites.set_context(kNoSite); }
  FunctionContext(const FunctionContext&) = delete;

  Sites& sites;
  ir::Function function;
  ir::Builder builder{function};
  Budget budget{function};
  Regions regions{builder};
  ControlFlow flow{builder, regions};
  CallStack call_stack{regions, flow, sites};
  LocalArrays local_arrays{builder};
  CopyCheck copies;
};

}  // namespace cellwise::frontend
