#pragma once

#include "ir/builder.hpp"

namespace cellwise::ir {

/// A vector whose lane i is lane `pick(i)` of a followed by b.
template <typename Pick>
Value shuffle(Builder& builder, Value a, Value b, int lanes, const Pick& pick) {
  auto& patterns = builder.function().patterns;
  const auto id = static_cast<int>(patterns.size());
  patterns.emplace_back();
  for (int lane = 0; lane < lanes; ++lane) patterns.back().push_back(pick(lane));
  return builder.append(
      {Op::Shuffle, builder.type(a).with_lanes(lanes), {a, b}, attr::Pattern{id}});
}

}  // namespace cellwise::ir
