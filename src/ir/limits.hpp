#pragma once

// Limits on kernels from any front end. docs/limits.md lists every limit.

#include <cstddef>

namespace cellwise::ir {

/// This holds after every pass, so it counts expanded math functions and unrolled blocks.
inline constexpr std::size_t kMaxInstructions = 2'000'000;
/// What a cell may yield into one output.
inline constexpr int kMaxElementsOfCell = 1024;
inline constexpr int kMaxLocalArrayLength = 16'384;
/// The total over all the local arrays of a cell.
inline constexpr int kMaxLocalNumbers = 262'144;

}  // namespace cellwise::ir
