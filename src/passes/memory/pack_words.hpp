#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Shaders address only 32-bit words, so this takes 8- and 16-bit numbers out of them and puts
/// them in. Where a thread does not own whole words of an output, it changes its bits atomically.
ir::Function pack_words(const ir::Function& program);

}  // namespace cellwise::passes
