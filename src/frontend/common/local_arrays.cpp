#include "frontend/common/local_arrays.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "frontend/common/diagnostics.hpp"
#include "ir/expr.hpp"
#include "ir/limits.hpp"

namespace cellwise::frontend {
namespace {

/// Arrays up to this size are filled and copied without a loop, and so can stay in registers.
constexpr int kLongestUnrolled = 16;

}  // namespace

int LocalArray::size() const {
  return std::reduce(extents.begin(), extents.end(), 1, std::multiplies());
}

LocalArray LocalArrays::declare(ir::Type type, std::vector<int> extents, Span span) {
  // The product is a double so that it cannot overflow.
  const double size = std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
  if (size > ir::kMaxLocalArrayLength) {
    refuse(span, fmt::format("a local array holds at most {} numbers", ir::kMaxLocalArrayLength),
           "Pass a large table as an argument or a constant.");
  }
  return {builder_.variable(type, static_cast<int>(size)),
          extents_.emplace_back(std::move(extents))};
}

ir::Value LocalArrays::position(const LocalArray& array, ir::Value index) {
  if (!array.row && !array.has_rows()) return index;
  const ir::Expr i(builder_, index);
  const int extent = array.length();
  return select(i.apply(ir::Op::ULt, extent), array.row ? i.like(array.row) * extent + i : i, -1);
}

ir::Value LocalArrays::get(const LocalArray& array, ir::Value position) {
  return builder_.get_at(array.variable, position);
}

void LocalArrays::set(const LocalArray& array, ir::Value position, ir::Value value) {
  builder_.set_at(array.variable, position, value);
}

ir::Value LocalArrays::position_of_offset(const LocalArray& array, ir::Value offset) {
  return array.row ? ir::Expr(builder_, array.row) * array.size() + offset : offset;
}

void LocalArrays::for_each(const LocalArray& array,
                           const std::function<void(ir::Value, ir::Value)>& visit) {
  const int size = array.size();
  const auto visit_at = [&](ir::Value offset) { visit(offset, position_of_offset(array, offset)); };
  if (size > kLongestUnrolled) return builder_.repeat(builder_.integer(size), visit_at);
  for (int i = 0; i < size; ++i) visit_at(builder_.integer(i));
}

void LocalArrays::fill(const LocalArray& array, ir::Value value) {
  for_each(array, [&](ir::Value, ir::Value position) { set(array, position, value); });
}

void LocalArrays::copy(const LocalArray& to, const LocalArray& from) {
  for_each(from, [&](ir::Value offset, ir::Value position) {
    const ir::Value value = get(from, position);
    set(to, position_of_offset(to, offset), value);
  });
}

}  // namespace cellwise::frontend
