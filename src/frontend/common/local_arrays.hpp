#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "frontend/common/source.hpp"
#include "ir/builder.hpp"

namespace cellwise::frontend {

/// Refers to a rectangular array that belongs to one cell, or to a row of such an array. The whole
/// array lies in one IR variable, in row-major order.
struct LocalArray {
  int variable = 0;
  /// The axes that have not been indexed yet, outermost first.
  std::span<const int> extents;
  /// For a row, its position among all the rows of its size. Empty for the whole array.
  ir::Value row;

  int length() const { return extents.front(); }
  /// The count of scalars, through all the axes.
  int size() const;
  bool has_rows() const { return extents.size() > 1; }
  /// The row at a result of `LocalArrays::position`.
  LocalArray row_at(ir::Value position) const { return {variable, extents.subspan(1), position}; }
};

/// Declares local arrays of any scalar type, and emits the accesses to them.
class LocalArrays {
 public:
  explicit LocalArrays(ir::Builder& builder) : builder_(builder) {}

  /// Every extent must be positive. An array that is too large is refused at `span`.
  LocalArray declare(ir::Type type, std::vector<int> extents, Span span);

  /// Where the row or scalar at `index` lies in the whole array. An index that is out of range
  /// gives a position that is too, so that it never reaches a neighbouring row.
  ir::Value position(const LocalArray& array, ir::Value index);
  ir::Value get(const LocalArray& array, ir::Value position);
  void set(const LocalArray& array, ir::Value position, ir::Value value);

  /// Gives `visit` the offset of each scalar within `array`, and its position in the whole array.
  void for_each(const LocalArray& array,
                const std::function<void(ir::Value offset, ir::Value position)>& visit);
  void fill(const LocalArray& array, ir::Value value);
  /// The two must have the same size.
  void copy(const LocalArray& to, const LocalArray& from);

 private:
  ir::Value position_of_offset(const LocalArray& array, ir::Value offset);

  ir::Builder& builder_;
  /// What each `LocalArray::extents` points into.
  std::deque<std::vector<int>> extents_;
};

}  // namespace cellwise::frontend
