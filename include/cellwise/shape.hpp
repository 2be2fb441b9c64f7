#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "cellwise/error.hpp"
#include "cellwise/internals.hpp"
#include "cellwise/vocabulary.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

/// The extents of an array or a grid, outermost first, so that the last axis is `cell.x`.
/// They are checked where the shape is used.
class Shape {
 public:
  static constexpr int kMaxRank = kMaxAxes;
  /// The most numbers that an array may hold. An extent of 0 counts as 1 here.
  static constexpr std::int64_t kMaxNumbers = std::int64_t{1} << 40;

  /// No axes. An array or a grid that is given this shape has one cell.
  Shape() = default;

  /// From any mix of integer types, as in `{rows, columns}`.
  template <std::integral... Extents>
  Shape(Extents... extents) {
    (append(extents), ...);
  }

  /// From a container of integers, where the rank is known only at run time.
  template <typename Extents>
    requires std::integral<typename Extents::value_type>
  Shape(const Extents& extents) {
    for (const auto extent : extents) append(extent);
  }

  int rank() const { return rank_; }
  std::int64_t operator[](std::size_t axis) const { return extents_.at(axis); }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }

  /// The number of cells. With no axes it is 1 for an array's shape, and otherwise 0.
  std::size_t count() const {
    std::size_t cells = rank_ > 0 || is_in_use_ ? 1 : 0;
    for (const std::int64_t extent : *this) cells *= static_cast<std::size_t>(extent);
    return cells;
  }

  /// Adds an innermost axis.
  template <std::integral Extent>
  void append(Extent extent) {
    if (rank_ == kMaxRank) throw ArgumentError("a shape has at most 6 axes");
    constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
    const bool huge = extent > 0 && static_cast<std::uint64_t>(extent) > std::uint64_t{kLargest};
    extents_[static_cast<std::size_t>(rank_++)] =
        huge ? kLargest : static_cast<std::int64_t>(extent);
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.rank_ == b.rank_ && a.extents_ == b.extents_;
  }

 private:
  friend struct runtime::Access;

  std::array<std::int64_t, kMaxRank> extents_{};
  int rank_ = 0;
  bool is_in_use_ = false;
};

/// Such as "[480, 640]".
std::string to_string(const Shape& shape);

/// A box of cells: `{{top, left}, {rows, columns}}`.
struct Region {
  Shape offset;
  Shape shape;
};

}  // namespace cellwise
#pragma GCC visibility pop
