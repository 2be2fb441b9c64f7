#include "runtime/pipeline/tile_group.hpp"

#include <algorithm>

#include "passes/analysis/workload.hpp"
#include "passes/compose/use_windows.hpp"

namespace cellwise::runtime {
namespace {

/// Makes a range's length a multiple of `step`, as far as the axis allows.
ir::Interval filled(ir::Interval range, int step, std::int64_t extent) {
  const std::int64_t length = ((range.high - range.low) / step + 1) * step;
  const std::int64_t low = std::max<std::int64_t>(std::min(range.low, extent - length), 0);
  return {low, std::min(low + length, extent) - 1};
}

/// The cells that are computed for these. Whole blocks are much quicker than partial ones.
passes::Box widened(passes::Box cells, const Shape& grid) {
  cells.axes[1] = filled(cells.axes[1], TileGroup::kBlockRows, extent_of(grid, 1));
  if (window_margin(grid) == 0) return cells;
  constexpr int kStep = TileGroup::kRowStep;
  ir::Interval& x = cells.axes[0];
  x = {x.low / kStep * kStep,
       std::min<std::int64_t>((x.high / kStep + 1) * kStep, extent_of(grid, 0)) - 1};
  return cells;
}

}  // namespace

std::optional<TileGroup> TileGroup::of(std::span<const Step> steps,
                                       const std::function<bool(int)>& escapes) {
  TileGroup group;
  for (const Step& step : steps) {
    for (const Operand& operand : all_operands(step)) {
      const AnyArray& array = operand.argument.array();
      const auto makes = [&](const Step& each) {
        return std::ranges::count(each.results, operand.slot) > 0;
      };
      const auto is_same = [&](const Operand& each) { return is_same_array(each, operand); };
      if (!array || std::ranges::any_of(steps, makes) ||
          std::ranges::any_of(group.operands, is_same)) {
        continue;
      }
      group.operands.push_back(operand);
      group.arrays.push_back({{array.shape(), array.element()}, operand.slot});
    }
  }
  for (const Step& step : steps) {
    if (!group.add(step)) return std::nullopt;
  }
  for (Array& array : group.arrays) {
    if (array.producer < 0) continue;
    array.escapes = escapes(array.slot);
    if (array.escapes && array.layout.shape != group.grid()) return std::nullopt;
    if (!array.escapes || array.last_reader >= 0) {
      group.members[array.producer].writes_windows = true;
    }
  }
  if (std::ranges::none_of(group.arrays, &Array::escapes)) return std::nullopt;
  group.assign_buffers();
  return group;
}

bool TileGroup::add(const Step& step) {
  const auto index = static_cast<int>(members.size());
  const Resolved& kernel = resolve(step);
  if (index > 0 &&
      (kernel.device != members[0].kernel->device || kernel.stop != members[0].kernel->stop))
    return false;
  Member& member =
      members.emplace_back(Member{.kernel = step.resolved,
                                  .has_loops = passes::has_loops(kernel.footprints().cell()),
                                  .has_own_seed = step.kernel->options().seed.has_value()});
  for (const Operand& operand : all_operands(step)) {
    const auto parameter = static_cast<int>(member.inputs.size());
    int& input = member.inputs.emplace_back(-1);
    const AnyArray& view = operand.argument.array();
    if (!view) continue;
    const auto given = std::ranges::find_if(
        operands, [&](const Operand& each) { return is_same_array(each, operand); });
    input = static_cast<int>(given != operands.end()
                                 ? given - operands.begin()
                                 : std::ranges::find(arrays, operand.slot, &Array::slot) -
                                       arrays.begin());
    Array& array = arrays[input];
    array.last_reader = index;
    if (array.producer >= 0 && (array.layout != Layout{view.shape(), view.element()} ||
                                !passes::can_read_window(kernel.request.cell, parameter))) {
      return false;
    }
  }
  for (std::size_t i = 0; i < step.results.size(); ++i) {
    member.outputs.push_back(static_cast<int>(arrays.size()));
    arrays.push_back({step.layouts[i], step.results[i], index});
  }
  return true;
}

void TileGroup::assign_buffers() {
  std::vector<int> idle;
  for (int index = 0; index < std::ssize(members); ++index) {
    for (const int output : members[index].outputs) {
      if (!members[index].writes_windows) break;
      if (idle.empty()) idle.push_back(buffers_++);
      arrays[output].buffer = idle.back();
      idle.pop_back();
    }
    for (const Array& array : arrays) {
      if (array.buffer >= 0 && std::max(array.producer, array.last_reader) == index) {
        idle.push_back(array.buffer);
      }
    }
  }
}

TileGroup::Regions TileGroup::regions_for(const passes::Box& tile) const {
  Regions regions(members.size());
  for (const Array& array : arrays) {
    if (array.escapes) regions[array.producer] = tile;
  }
  for (auto index = std::ssize(members) - 1; index >= 0; --index) {
    if (!regions[index]) continue;
    const Member& member = members[index];
    const passes::Box needed = *regions[index];
    if (member.writes_windows) regions[index] = widened(needed, member.kernel->grid);
    const auto is_window = [&](int input) { return input >= 0 && arrays[input].producer >= 0; };
    if (std::ranges::none_of(member.inputs, is_window)) continue;

    // A cell that nobody needs may read stale numbers, unless they could keep a loop from ending.
    const auto footprints =
        member.kernel->footprints().of(member.has_loops ? *regions[index] : needed);
    for (std::size_t i = 0; i < footprints.size(); ++i) {
      if (!footprints[i] || !is_window(member.inputs[i])) continue;
      passes::include(regions[arrays[member.inputs[i]].producer], *footprints[i]);
    }
  }
  return regions;
}

std::vector<ir::Extent3> TileGroup::window_extents(std::span<const Regions> tiles) const {
  std::vector<ir::Extent3> windows(members.size(), {1, 1, 1});
  for (std::size_t index = 0; index < members.size(); ++index) {
    // Windows on equal grids are alike, so that equal kernels can share their code.
    const Shape& grid = members[index].kernel->grid;
    ir::Extent3& window = windows[index];
    for (std::size_t other = 0; other < members.size(); ++other) {
      if (!members[other].writes_windows || members[other].kernel->grid != grid) continue;
      for (const Regions& regions : tiles) {
        for (int axis = 0; axis < 3 && regions[other]; ++axis) {
          window[axis] = std::max(window[axis], static_cast<int>(regions[other]->extent(axis)));
        }
      }
    }
    // The rows that fill a block read beyond what was needed.
    if (window[1] < extent_of(grid, 1)) window[1] += kBlockRows - 1;
    // An odd number of steps spreads the rows over the sets of the cache.
    if (window_margin(grid) > 0) window[0] = (((window[0] - 1) / kRowStep + 4) | 1) * kRowStep;
  }
  return windows;
}

std::vector<std::size_t> TileGroup::buffer_bytes(std::span<const ir::Extent3> windows) const {
  constexpr std::size_t kLine = 64;
  std::vector<std::size_t> sizes(buffers_);
  for (const Array& array : arrays) {
    if (array.buffer < 0) continue;
    const auto [x, y, z] = windows[array.producer];
    const std::size_t bytes = size_of(array.layout.element) * x * y * z;
    sizes[array.buffer] = std::max(sizes[array.buffer], (bytes + kLine - 1) / kLine * kLine);
  }
  return sizes;
}

passes::Box Tiling::tile(int index) const {
  passes::Box box;
  for (int axis = 0; axis < 3; index /= count(axis++)) {
    const std::int64_t low = std::int64_t{size[axis]} * (index % count(axis));
    box.axes[axis] = {low, std::min<std::int64_t>(low + size[axis], extent_of(grid, axis)) - 1};
  }
  return box;
}

}  // namespace cellwise::runtime
