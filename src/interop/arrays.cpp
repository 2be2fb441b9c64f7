#include "interop/arrays.hpp"

#include <fmt/core.h>

#include "runtime/access.hpp"
#include "runtime/memory.hpp"

namespace cellwise::interop {

using runtime::Access;

backends::Backend& backend_of(const AnyArray& array) { return Access::memory(array)->backend(); }

std::size_t bound_bytes(const AnyArray& array) {
  return (Access::memory(array)->bytes() + 3) / 4 * 4;
}

void prepare_writes(std::span<const detail::ArrayUse* const> uses) {
  for (const detail::ArrayUse* use : uses) {
    if (use->written == nullptr) continue;
    Access::writable_buffer(*use->written);
    for (const detail::ArrayUse* other : uses)
      Access::inherit_faults(*use->written, array_of(*other));
  }
}

void check_groups(const Groups& groups, const ir::Extent3& limit) {
  for (int axis = 0; const std::int64_t count : {groups.x, groups.y, groups.z}) {
    if (count < 1 || count > limit[axis]) {
      throw ArgumentError(
          fmt::format("a dispatch on this device has 1 to {} groups along {}, not {}", limit[axis],
                      "xyz"[axis], count));
    }
    ++axis;
  }
}

void check_texels(const AnyArray& array, std::int64_t width, std::int64_t height, Element texel) {
  const bool as_vectors = array.shape() == Shape{height, width} && array.element() == texel;
  const bool as_numbers = array.shape() == Shape{height, width, texel.components} &&
                          array.element() == Element{texel.storage, 1};
  if (as_vectors || as_numbers) return;
  throw ArgumentError(fmt::format("the texture takes {} of {}, but the array is {} of {}",
                                  to_string(Shape{height, width}), runtime::describe(texel),
                                  to_string(array.shape()), runtime::describe(array.element())));
}

}  // namespace cellwise::interop
