#pragma once

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// The clean-up that follows nearly every pass, so that passes can emit naive code. It folds
/// constants, numbers values, hoists loop invariants, forwards variables and removes dead code. The
/// function must have no Exit.
ir::Function simplify(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
