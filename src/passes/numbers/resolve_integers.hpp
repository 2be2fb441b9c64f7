#pragma once

#include "passes/numbers/resolve_numbers.hpp"

namespace cellwise::passes::numbers {

/// resolve_numbers, for a function with whole Numbers.
ir::Function resolve_integers(const ir::Function& cell, const NumberPlan& plan);

}  // namespace cellwise::passes::numbers
