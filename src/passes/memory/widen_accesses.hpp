#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// For shaders: merges four aligned loads or stores into one, and turns masks into explicit code. A
/// shader declares each buffer with one type. So an input that is read both ways is bound twice,
/// and a buffer that is written is widened everywhere or nowhere.
ir::Function widen_accesses(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
