#include "runtime/group/shared_kernel.hpp"

#include <algorithm>
#include <list>

#include "ir/text/printer.hpp"
#include "passes/compose/share_cell.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/group/members.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime::group {

using passes::kUncut;

struct SharedKernel::Family {
  struct Code {
    passes::NumberPlan numbers;
    int launch_axis = 0;
    std::vector<int> cut_axes;
    AnyKernel kernel;
    std::uint64_t fingerprint = 0;
  };

  ir::Function cell;
  std::vector<Code> codes{};
  /// The latest first.
  std::list<SharedKernel> kernels{};
};

namespace {

constexpr std::size_t kMostKernels = 16;
constexpr std::size_t kMostReaches = 1 << 16;

/// The sizes and whole arguments of a launch over the whole grid.
ir::Uniforms whole_words(const Call& call, const ir::Function& dense) {
  ir::Uniforms words = call.dense_words(dense, static_cast<int>(dense.parameters.size()));
  for (const int slot : {ir::slot::kSize, ir::slot::kEnd})
    std::copy_n(call.uniforms().begin(), 3, words.begin() + slot);
  return words;
}

}  // namespace

SharedKernel& SharedKernel::of(const Call& call) {
  std::shared_ptr<void>& kept = call.variants().for_group;
  if (!kept) kept = std::make_shared<Family>(Family{call.dense_cell(/*keeps_axes=*/false)});
  Family& family = *static_cast<Family*>(kept.get());
  std::list<SharedKernel>& kernels = family.kernels;

  ir::Uniforms words = whole_words(call, family.cell);
  const auto found = std::ranges::find_if(kernels, [&](const SharedKernel& each) {
    return each.uniforms_ == words && each.grid_ == call.grid();
  });
  if (found != kernels.end()) {
    kernels.splice(kernels.begin(), kernels, found);
  } else {
    if (kernels.size() == kMostKernels) kernels.pop_back();
    kernels.emplace_front(call, family, std::move(words));
  }
  if (kernels.front().reaches_.size() > kMostReaches) kernels.front().reaches_.clear();
  return kernels.front();
}

SharedKernel::SharedKernel(const Call& call, Family& family, ir::Uniforms uniforms)
    : uniforms_(std::move(uniforms)),
      grid_(call.grid()),
      axis_(split_axis(grid_)),
      launch_axis_(std::clamp(grid_.rank() - 1 - axis_, 0, 2)),
      cells_per_row_(uniforms_[ir::slot::kSize + launch_axis_] / rows()),
      numbers_(passes::plan_numbers(family.cell, uniforms_)),
      cell_(call.variants().settle(family.cell, numbers_)),
      footprints_(cell_, uniforms_) {
  choose_cut_axes();
  auto code = std::ranges::find_if(family.codes, [&](const Family::Code& each) {
    return each.numbers == numbers_ && each.launch_axis == launch_axis_ &&
           each.cut_axes == cut_axes_;
  });
  if (code == family.codes.end()) {
    const ir::Function shared = passes::share_cell(cell_, launch_axis_, cut_axes_);
    code = family.codes.insert(code, {numbers_, launch_axis_, cut_axes_, kernel_of(shared),
                                      fingerprint_of(ir::print(shared))});
  }
  kernel_ = code->kernel;
  fingerprint_ = code->fingerprint;
}

SharedKernel::Boxes SharedKernel::indices(Rows rows) const {
  passes::Box cells;
  for (int axis = 0; axis < 3; ++axis)
    cells.axes[axis] = {0, uniforms_[ir::slot::kSize + axis] - 1};
  cells.axes[launch_axis_] = {rows.begin * cells_per_row_, rows.end * cells_per_row_ - 1};
  return footprints_.indices(cells);
}

Reach SharedKernel::reach_along(const std::optional<passes::Box>& indices, int parameter,
                                int axis) const {
  const ir::Parameter& array = cell_.parameters[parameter];
  const std::int64_t extent = uniforms_[ir::slot::of_parameter(cell_, parameter) + axis];
  if (!indices || extent == 0) return {};
  const ir::Interval given = indices->axes[array.rank - 1 - axis];
  if (const auto [low, high] = given; array.boundary == Boundary::Wrap && high - low + 1 < extent) {
    const std::int64_t begin = (low % extent + extent) % extent;
    return {{begin, begin + high - low + 1}, low - begin};
  }
  const auto [first, last] = passes::under_rule(given, extent, array.boundary);
  return {first <= last ? Rows{first, last + 1} : Rows{}};
}

// The best axis is the first along which the two ends of the grid need different rows. Failing
// that, one along which no cell needs them all.
void SharedKernel::choose_cut_axes() {
  const Boxes first = indices({0, 1});
  const Boxes last = indices({rows() - 1, rows()});
  const Boxes all = indices({0, rows()});
  for (int i = 0; i < std::ssize(cell_.parameters); ++i) {
    int moving = kUncut;
    int narrow = kUncut;
    // Flat indices count in whole rows.
    const ir::Parameter& array = cell_.parameters[i];
    const int axes = array.boundary == Boundary::Flat ? std::min(array.rank, 1) : array.rank;
    for (int axis = array.is_accumulator() ? -1 : axes - 1; axis >= 0; --axis) {
      if (reach_along(first[i], i, axis).rows != reach_along(last[i], i, axis).rows) moving = axis;
      const std::int64_t extent = uniforms_[ir::slot::of_parameter(cell_, i) + axis];
      if (reach_along(all[i], i, axis).rows.count() < extent) narrow = axis;
    }
    cut_axes_.push_back(moving != kUncut ? moving : narrow);
  }
}

const std::vector<Reach>& SharedKernel::reach(Rows rows) {
  const auto [entry, is_new] = reaches_.try_emplace(rows);
  if (!is_new) return entry->second;
  const Boxes boxes = indices(rows);
  for (int i = 0; i < std::ssize(cut_axes_); ++i) {
    entry->second.push_back(cut_axes_[i] == kUncut ? Reach{}
                                                   : reach_along(boxes[i], i, cut_axes_[i]));
  }
  return entry->second;
}

}  // namespace cellwise::runtime::group
