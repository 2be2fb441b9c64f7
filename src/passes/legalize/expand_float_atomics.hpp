#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Shaders have atomics only on integers. So a float is added to the bits that a word holds, and
/// the sum is tried again until no other thread has changed the word meanwhile.
ir::Function expand_float_atomics(const ir::Function& program);

}  // namespace cellwise::passes
