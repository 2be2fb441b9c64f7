#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// For a driver that turns `!(a < b)` into `a >= b`, so that `while (NaN < b)` would run. Each
/// negation becomes an exclusive or with a truth that the driver cannot see.
ir::Function hide_negations(const ir::Function& program);

}  // namespace cellwise::passes
