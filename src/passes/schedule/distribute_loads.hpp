#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// A load from a clamped or chosen address would be a gather, which is many times slower than any
/// other load. Where each choice by itself moves by a constant stride along the lanes, this loads
/// every choice under a mask and selects among the values.
ir::Function distribute_loads(const ir::Function& program, const Assumptions& assumed);

}  // namespace cellwise::passes
