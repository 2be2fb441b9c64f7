#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// Turns a gather whose lanes lie close together, as those of `a[x / 2]` and `a[x % 3]` do, into
/// contiguous loads and shuffles. Where that is only likely, as for `a[Math.floor(x * 0.3)]`, each
/// vector is tested. Nothing is read beyond the least and greatest address that a lane wants.
ir::Function shuffle_gathers(const ir::Function& program, const Assumptions& assumed);

}  // namespace cellwise::passes
