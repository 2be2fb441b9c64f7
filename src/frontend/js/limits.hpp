#pragma once

// The parser's limits. They lie far above real use, and keep any text from exhausting the stack or
// memory. common/budget.hpp has the limits that apply after inlining.

#include <cstddef>

namespace cellwise::js {

inline constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 20;
/// How deep statements may nest, and separately how deep expressions may.
inline constexpr int kMaxNesting = 256;

}  // namespace cellwise::js
