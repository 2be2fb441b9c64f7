#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// For shaders: loads and stores four numbers at once where they are known to be aligned, and
/// spells out every mask. A shader declares each buffer as one type, so an input that is read in
/// both ways is bound twice, and what is written is wide throughout or not at all.
ir::Function widen_accesses(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
