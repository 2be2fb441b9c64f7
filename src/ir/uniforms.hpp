#pragma once

// The uniforms are one table of 32-bit words. They hold everything that may change between
// launches, except the arrays' contents. A variant is a function specialised for ranges of these
// words.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::ir {

using Uniforms = std::vector<std::int32_t>;

namespace slot {

// Three words each: x, y, z.
inline constexpr int kSize = 0;   ///< The outputs' extents.
inline constexpr int kBegin = 3;  ///< The cells to compute are those from here...
inline constexpr int kEnd = 6;    ///< ...to just before here.

inline constexpr int kSeed = 9;   ///< Two words.
inline constexpr int kZero = 11;  ///< Always zero, but opaque to the driver's compiler.
inline constexpr int kFirstParameter = 12;

/// Where a parameter's words begin: an array's extents, outermost first, or a scalar's components.
/// A view's offset and strides, in numbers, follow its extents.
int of_parameter(const Declarations& function, int parameter);

int count(const Declarations& function);

/// Whether the word is at least 1, as sizes and the extents of dense arrays are.
bool is_positive(const Declarations& function, int slot);
/// Whether the word is a size or a whole argument, so that a variant may assume its range.
bool is_whole(const Declarations& function, int slot);

Type type(const Declarations& function, int slot);
/// For listings, such as `size.x` or `image.extent0`.
std::string name(const Declarations& function, int slot);

}  // namespace slot

/// How many work groups a launch needs along each axis.
Extent3 count_groups(const WorkGroup& group, std::span<const std::int32_t> uniforms);
/// Those of the region that a launch computes.
double count_cells(std::span<const std::int32_t> uniforms);

/// What a launch leaves in its fault buffer, which starts as zeros. The first fault wins.
struct FaultRecord {
  std::int32_t raised = 0;
  std::int32_t site = 0;
  std::int32_t cell = 0;
  std::int32_t detail = 0;
};

}  // namespace cellwise::ir
