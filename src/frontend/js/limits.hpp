#pragma once

// Far above real use, and low enough that no text can exhaust the stack, memory or patience.

#include <cstddef>

namespace cellwise::js {

inline constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 20;
/// The statements around a statement, and the expressions around an expression.
inline constexpr int kMaxNesting = 256;
/// Both together, counted through the calls of helpers.
inline constexpr int kMaxInlinedNesting = 640;
/// Statements and expressions, and instructions, once every helper is inlined.
inline constexpr int kMaxInlinedSize = 500'000;

}  // namespace cellwise::js
