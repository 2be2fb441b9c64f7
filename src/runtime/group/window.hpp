#pragma once

// A member's kernel reads an argument through a *window*: an array of some of its rows.

#include "runtime/group/split_buffer.hpp"

namespace cellwise::runtime::group {

/// The rows of an array that some cells may touch.
struct Reach {
  /// They begin within the array. Under Wrap they may go on past its end.
  Rows rows;
  /// What the cells' indices exceed them by, which under Wrap is some multiple of the extent.
  std::int64_t lap = 0;
};

struct Window {
  AnyArray array;
  /// The index that stands for its first row.
  std::int64_t first = 0;
};

/// A group's array, and the axis along which it is cut into windows, which may be passes::kUncut.
struct CutArray {
  const AnyArray& array;
  int axis;

  /// The bytes that a window needs.
  Slab slab_for(const Reach& reach) const;
  /// Whether the part will do for a window.
  bool fits(const Part& part, const Reach& reach) const;
  /// In a part that fits. It takes in the part's further rows where that keeps it from being a
  /// view.
  Window window(const Part& part, const Reach& reach, const Device& member) const;
};

}  // namespace cellwise::runtime::group
