#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Works around a driver that turns `!(a < b)` into `a >= b`, so that `while (NaN < b)` would run.
/// Each negation becomes an exclusive or with a `true` that the driver cannot evaluate. The
/// condition of a branch with two sides is hidden likewise.
ir::Function hide_negations(const ir::Function& program);

}  // namespace cellwise::passes
