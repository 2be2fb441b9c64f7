#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// The clean-up that follows nearly every pass, so that passes can emit the plain thing: it folds,
/// shares equal values, hoists from loops, forwards variables and removes dead code. For functions
/// without Exit.
ir::Function simplify(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
