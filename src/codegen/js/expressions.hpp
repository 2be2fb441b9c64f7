#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/function.hpp"

namespace cellwise::codegen::js {

/// Defines `floatOf` and `bitsOf`, which a Bitcast calls.
inline constexpr std::string_view kBitcastHelpers =
    "const word = new Int32Array(1), float = new Float32Array(word.buffer);\n"
    "  const floatOf = (x) => (word[0] = x, float[0]), bitsOf = (x) => (float[0] = x, word[0]);";

std::string literal(const ir::Inst& constant);

/// An element-wise operation on operands of the type `on`, which are names.
std::string operation(const ir::Inst& inst, ir::Scalar on, std::span<const std::string> operands);

}  // namespace cellwise::codegen::js
