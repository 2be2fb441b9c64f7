#pragma once

// What holds for a kernel from either front end. docs/limits.md lists every limit.

#include <cstddef>

namespace cellwise::ir {

/// At any stage, with math functions and blocks of cells written out.
inline constexpr std::size_t kMaxInstructions = 2'000'000;
inline constexpr int kMaxLocalArrayLength = 16'384;
/// In all the local arrays of a cell.
inline constexpr int kMaxLocalNumbers = 262'144;

}  // namespace cellwise::ir
