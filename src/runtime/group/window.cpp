#include "runtime/group/window.hpp"

#include <algorithm>

#include "passes/compose/share_cell.hpp"

namespace cellwise::runtime::group {
namespace {

using passes::kUncut;

std::int64_t number_bytes(const AnyArray& array) {
  return static_cast<std::int64_t>(size_of(array.element().storage));
}

/// A view of just those rows.
AnyArray narrowed(const CutArray& cut, Rows rows) {
  return cut.axis == kUncut ? cut.array : cut.array.sliced(cut.axis, rows.begin, rows.end);
}

/// From a view's lowest address to its highest.
Slab span_of(const AnyArray& array) {
  const View view = Access::view(array);
  std::int64_t begin = view.offset;
  std::int64_t end = view.offset + array.element().components;
  for (int axis = 0; axis < array.rank(); ++axis)
    (view.strides[axis] < 0 ? begin : end) += (array.shape()[axis] - 1) * view.strides[axis];
  return {1, static_cast<std::int64_t>(Access::memory(array)->bytes()), begin * number_bytes(array),
          end * number_bytes(array)};
}

bool needs_nothing(const CutArray& cut, const Reach& reach) {
  return cut.array.shape().count() == 0 || (cut.axis != kUncut && reach.rows.is_empty());
}

}  // namespace

Slab CutArray::slab_for(const Reach& reach) const {
  if (needs_nothing(*this, reach)) return {};
  if (array.is_view() || axis == kUncut) return span_of(narrowed(*this, reach.rows));
  return Slab::of_rows({array.shape(), array.element()}, axis, reach.rows);
}

bool CutArray::fits(const Part& part, const Reach& reach) const {
  return needs_nothing(*this, reach) ||
         (part.slab.contains(slab_for(reach)) &&
          (part.slab.begin | part.slab.end) % number_bytes(array) == 0);
}

Window CutArray::window(const Part& part, const Reach& reach, const Device& member) const {
  if (needs_nothing(*this, reach)) {
    return {Access::allocate(member, with_extent(array.shape(), axis, 0), array.element())};
  }
  const Slab needed = slab_for(reach);
  const Slab held = part.slab.in_blocks_of(needed);
  const std::int64_t unit = number_bytes(array);
  if (array.is_view() || axis == kUncut) {
    const AnyArray rows = narrowed(*this, reach.rows);
    View view = Access::view(rows);
    view.offset -= held.begin / unit;
    return {Access::array(part.memory, rows.shape(), array.element(), view),
            reach.rows.begin + reach.lap};
  }

  // Rows from the array's other end are for those who wrap round to them.
  const std::int64_t row = held.pitch / array.shape()[axis];
  const Rows rows{(held.begin + row - 1) / row,
                  std::min(held.end / row, std::max(array.shape()[axis], reach.rows.end))};
  View view = View::row_major(array.shape(), array.element());
  view.offset = (rows.begin * row - held.begin) / unit;
  for (int outer = 0; outer < axis; ++outer)
    view.strides[outer] = view.strides[outer] / (held.pitch / unit) * (held.length() / unit);
  return {Access::array(part.memory, with_extent(array.shape(), axis, rows.count()),
                        array.element(), view),
          rows.begin + reach.lap};
}

}  // namespace cellwise::runtime::group
