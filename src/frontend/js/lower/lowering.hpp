#pragma once

#include "frontend/js/script.hpp"
#include "frontend/js/values/inferences.hpp"

namespace cellwise::js {

/// Makes one attempt to turn a program into a cell function. If the attempt sets
/// `inferences.must_restart`, its result or its CompileError must be discarded.
ir::Function lower_once(const Program& program, const Signature& signature, Inferences& inferences);

}  // namespace cellwise::js
