#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// NVIDIA's compiler takes |a| to be positive even for the least integer. For an H100 it also joins
/// min(min(-a, b), c) into one instruction, and drops the sign. So integers are hidden that come
/// from an Abs, or that go to a minimum or a maximum and may reduce to a negation.
ir::Function hide_signs(const ir::Function& function);

}  // namespace cellwise::passes
