#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// For an H100, NVIDIA's compiler joins min(min(-a, b), c) on integers into one instruction and
/// drops the sign. So the operands of a minimum or a maximum are hidden from the driver, except
/// those that it cannot reduce to a negation, even by unrolling.
ir::Function hide_negations(const ir::Function& function);

}  // namespace cellwise::passes
