#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// Collects what the cells of a fragment store, and ends the program with one Store of a whole
/// texel to each output. Narrow numbers are packed into words, unless the target has only floats.
ir::Function gather_texels(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
