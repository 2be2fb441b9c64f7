#pragma once

#include <string>

#include "ir/function.hpp"

namespace cellwise::codegen {

/// A JavaScript function expression that computes every cell, and refers to nothing but the
/// standard library. Numbers become JavaScript's own, so it is right for any sizes. Throws a
/// CompileError for a call of a native function.
///
/// A scheduled program must have one thread a group. Its function takes the outputs' ArrayBuffers
/// after the seed, and fills those.
std::string print_js(const ir::Function& cell);

}  // namespace cellwise::codegen
