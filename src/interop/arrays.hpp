#pragma once

// Arrays as the drivers' public headers hand them to shaders and textures.

#include <cstddef>
#include <span>

#include "backends/backend.hpp"
#include "cellwise/dispatch.hpp"

namespace cellwise::interop {

inline const AnyArray& array_of(const detail::ArrayUse& use) {
  return use.written != nullptr ? *use.written : use.read;
}

backends::Backend& backend_of(const AnyArray& array);

/// The array's size in whole words, which is what a shader sees.
std::size_t bound_bytes(const AnyArray& array);

/// Gives each written array memory of its own, and the faults of all the others.
void prepare_writes(std::span<const detail::ArrayUse* const> uses);

void check_groups(const Groups& groups, const ir::Extent3& limit);

/// Throws unless the array is [height, width] of `texel`, or [height, width, 4] of its numbers.
void check_texels(const AnyArray& array, std::int64_t width, std::int64_t height, Element texel);

}  // namespace cellwise::interop
