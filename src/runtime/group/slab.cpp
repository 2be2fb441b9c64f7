#include "runtime/group/slab.hpp"

#include <algorithm>

#include "runtime/access.hpp"

namespace cellwise::runtime::group {

Rows share_of(std::int64_t rows, int member, int members) {
  // Rounding up gives a single row to the first member.
  const auto start = [&](int each) { return (rows * each + members - 1) / members; };
  return {start(member), start(member + 1)};
}

int split_axis(const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) return axis;
  }
  return 0;
}

std::int64_t extent_along(const Shape& shape, int axis) {
  return shape.rank() > 0 ? shape[axis] : 1;
}

Shape with_extent(const Shape& shape, int axis, std::int64_t extent) {
  Shape changed;
  for (int i = 0; i < shape.rank(); ++i) changed.append(i == axis ? extent : shape[i]);
  return Access::in_use(changed);
}

Slab Slab::of_rows(const Layout& layout, int axis, Rows rows) {
  std::int64_t blocks = 1;
  auto row = static_cast<std::int64_t>(size_of(layout.element));
  for (int i = 0; i < layout.shape.rank(); ++i) {
    if (i != axis) (i < axis ? blocks : row) *= layout.shape[i];
  }
  return {blocks, row * extent_along(layout.shape, axis), row * rows.begin, row * rows.end};
}

Slab Slab::in_blocks_of(const Slab& other) const {
  return begin == 0 && end == pitch && pitch > 0 ? Slab{other.blocks, other.pitch, 0, other.pitch}
                                                 : *this;
}

bool Slab::contains(const Slab& other) const {
  const Slab own = in_blocks_of(other);
  return own.pitch == other.pitch && own.begin <= other.begin && other.end <= own.end;
}

std::vector<Run> overlap(const Slab& from, const Slab& to) {
  std::vector<Run> runs;
  const bool are_apart = from.pitch == to.pitch && to.end <= to.pitch &&
                         (from.end <= to.begin || to.end <= from.begin);
  if (are_apart || from.bytes() == 0 || to.bytes() == 0) return runs;

  const auto add = [&](std::int64_t begin, std::int64_t end, std::int64_t destination) {
    for (std::int64_t block = begin / from.pitch; block * from.pitch < end; ++block) {
      const std::int64_t start = block * from.pitch + from.begin;
      const std::int64_t first = std::max(begin, start);
      const std::int64_t last = std::min(end, start + from.length());
      if (first >= last) continue;
      runs.push_back(
          {block * from.length() + first - start, destination + first - begin, last - first});
    }
  };
  for (std::int64_t block = 0; block < to.blocks; ++block) {
    const std::int64_t start = block * to.pitch;
    const std::int64_t destination = block * to.length();
    add(start + to.begin, start + std::min(to.end, to.pitch), destination);
    if (to.end > to.pitch) add(start, start + to.end - to.pitch, destination + to.pitch - to.begin);
  }
  return runs;
}

std::int64_t bytes_in(const std::vector<Run>& runs) {
  std::int64_t bytes = 0;
  for (const Run& run : runs) bytes += run.bytes;
  return bytes;
}

std::optional<std::int64_t> stride_of(const std::vector<Run>& runs) {
  const Run first = runs[0];
  const std::int64_t stride = runs.size() > 1 ? runs[1].from - first.from : 0;
  for (std::int64_t i = 0; const Run& run : runs) {
    if (run.bytes != first.bytes || run.from != first.from + i++ * stride) return std::nullopt;
  }
  return stride;
}

}  // namespace cellwise::runtime::group
