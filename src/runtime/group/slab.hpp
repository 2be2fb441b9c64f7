#pragma once

// Which bytes of a group's array one member has. It is said in bytes, since reshaping an array or
// making a view of it moves nothing.

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/memory.hpp"

namespace cellwise::runtime::group {

/// Positions along one axis, from `begin` to just before `end`.
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t count() const { return end - begin; }
  bool is_empty() const { return end <= begin; }

  friend auto operator<=>(const Rows&, const Rows&) = default;
};

/// One member's part, where the rows are dealt out evenly.
Rows share_of(std::int64_t rows, int member, int members);
/// The axis that is split: the first whose extent is not 1, or else 0.
int split_axis(const Shape& shape);
/// These two take a shape with no axes for one of a single row.
std::int64_t extent_along(const Shape& shape, int axis);
Shape with_extent(const Shape& shape, int axis, std::int64_t extent);

/// The memory is seen as `blocks` of `pitch` bytes, and the slab is the same range of each. Past
/// the end of a block, the range goes on from its start. A member keeps these ranges one after
/// another.
struct Slab {
  std::int64_t blocks = 1;
  std::int64_t pitch = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  static Slab of_rows(const Layout& layout, int axis, Rows rows);
  static Slab of_all(std::int64_t bytes) { return {1, bytes, 0, bytes}; }

  std::int64_t length() const { return end - begin; }
  std::int64_t bytes() const { return blocks * length(); }
  /// The same bytes in the other's blocks, if this is the whole memory. Otherwise itself.
  Slab in_blocks_of(const Slab& other) const;
  /// Whether the other's bytes can be read where this one's lie.
  bool contains(const Slab& other) const;

  friend bool operator==(const Slab&, const Slab&) = default;
};

/// Bytes that two slabs have in common, by where they lie in each.
struct Run {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t bytes = 0;
};

/// `from` does not pass the end of its blocks.
std::vector<Run> overlap(const Slab& from, const Slab& to);
std::int64_t bytes_in(const std::vector<Run>& runs);
/// From each run to the next where they come from, if they are equally long and evenly spaced.
std::optional<std::int64_t> stride_of(const std::vector<Run>& runs);

}  // namespace cellwise::runtime::group
