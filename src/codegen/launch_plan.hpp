#pragma once

// What a driver must be told to run a printed shader or PTX kernel: which memory goes to each
// binding point, the words of its uniform block, and how many work groups to start.

#include <algorithm>
#include <cstdint>
#include <functional>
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
  /// Of one item of the shader's array.
  std::size_t item_bytes = 4;
};

struct LaunchPlan {
  /// By binding point. A buffer that the program never touches has none. In WGSL the uniform block
  /// comes after them.
  std::vector<Binding> bindings;
  /// The uniform block holds the launch's uniforms and then, from this slot, the ID of the
  /// dispatch's first work group.
  int first_group_slot = 0;
  /// The block's size in vectors of four words.
  int uniform_vectors = 0;
  ir::WorkGroup group;
  int scratch_words = 0;
};

LaunchPlan plan_launch(const ir::Function& program);

/// The uniform block of a launch. `for_each_dispatch` fills in the first work group.
ir::Uniforms uniform_block(const LaunchPlan& plan, std::span<const std::int32_t> uniforms);

std::int64_t count_all_groups(const LaunchPlan& plan, std::span<const std::int32_t> uniforms);

/// Splits the work groups from `begin` to just before `end`, in row-major order, into boxes that
/// fit the driver's `limit`. For each box, it updates `block` and calls `dispatch(groups)`.
template <typename Dispatch>
void for_each_dispatch(const LaunchPlan& plan, std::span<std::int32_t> block, std::int64_t begin,
                       std::int64_t end, const ir::Extent3& limit, const Dispatch& dispatch) {
  const ir::Extent3 total = ir::count_groups(plan.group, block);
  std::int32_t* const first = &block[plan.first_group_slot];
  // The usual case, without the divisions below.
  if (begin == 0 && end == std::int64_t{total[0]} * total[1] * total[2] && end > 0 &&
      std::ranges::equal(total, limit, std::less_equal())) {
    std::fill_n(first, 3, 0);
    return dispatch(total);
  }
  for (std::int64_t next = begin; next < end;) {
    ir::Extent3 groups{1, 1, 1};
    std::int64_t stride = 1;
    std::int64_t covered = 1;
    for (int axis = 0; axis < 3; stride *= total[axis++]) {
      first[axis] = static_cast<std::int32_t>(next / stride % total[axis]);
      // A box can grow along an axis only if it spans all the earlier axes.
      if (covered < stride) continue;
      groups[axis] = static_cast<int>(
          std::min<std::int64_t>({total[axis] - first[axis], limit[axis], (end - next) / stride}));
      covered *= groups[axis];
    }
    dispatch(groups);
    next += covered;
  }
}

}  // namespace cellwise::codegen
