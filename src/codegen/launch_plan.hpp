#pragma once

// What a driver must be told to run a printed shader: which memory goes to each binding point, the
// words of its uniform block, and how many work groups to start.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {

struct Binding {
  enum class Source : std::uint8_t { Input, Output, Faults, Scratch };

  Source source = Source::Input;
  /// Which parameter or output.
  int index = 0;
  /// Which of the program's buffers; -1 for the faults.
  int buffer = -1;
};

struct LaunchPlan {
  /// By binding point. A buffer that the program never touches has none. In WGSL the uniform block
  /// comes after them.
  std::vector<Binding> bindings;
  /// The uniform block holds the launch's words and then, from here, the dispatch's first group.
  int first_group_slot = 0;
  /// The block's size in vectors of four words.
  int uniform_vectors = 0;
  ir::WorkGroup group;
  int scratch_words = 0;
};

LaunchPlan plan_launch(const ir::Function& program);

/// The uniform block of a launch, whose first group `for_each_dispatch` fills in.
ir::Uniforms uniform_block(const LaunchPlan& plan, std::span<const std::int32_t> uniforms);

/// Calls `dispatch(groups)` with `block` made ready for it: once, unless an axis has more groups
/// than the driver's `limit`.
template <typename Dispatch>
void for_each_dispatch(const LaunchPlan& plan, ir::Uniforms& block, const ir::Extent3& limit,
                       const Dispatch& dispatch) {
  const ir::Extent3 total = ir::count_groups(plan.group, block);
  std::int32_t* const first = &block[plan.first_group_slot];
  ir::Extent3 groups{};
  const auto along = [&](int axis, const auto& body) {
    for (first[axis] = 0; first[axis] < total[axis]; first[axis] += groups[axis]) {
      groups[axis] = std::min(total[axis] - first[axis], limit[axis]);
      body();
    }
  };
  along(2, [&] { along(1, [&] { along(0, [&] { dispatch(groups); }); }); });
}

}  // namespace cellwise::codegen
