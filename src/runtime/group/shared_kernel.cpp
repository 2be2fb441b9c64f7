#include "runtime/group/shared_kernel.hpp"

#include <algorithm>

#include "ir/text/printer.hpp"
#include "passes/cap_loops.hpp"
#include "passes/check_reads.hpp"
#include "passes/share_cell.hpp"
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

  /// With dense arrays, since each launch is fitted to the windows that it is really given.
  ir::Function cell;
  std::vector<Code> codes{};
  /// The latest first.
  std::list<SharedKernel> kernels{};
};

namespace {

constexpr std::size_t kMostKernels = 16;
constexpr std::size_t kMostReaches = 1 << 16;

ir::Function dense_cell(const Call& call) {
  passes::CallForm form{.grid_rank = call.type().grid_rank};
  for (const ArgumentType& each : call.type().arguments)
    form.arguments.emplace_back(each.passed).addressing = ir::Parameter::Addressing::Dense;
  ir::Function cell =
      passes::adapt_to_call(call.program().cell_function(call.type().arguments), form);
  cell.name = call.program().name();
  cell.math = call.options().math;
  return cell;
}

/// The sizes and whole arguments of a launch over the whole grid.
ir::Uniforms whole_words(const Call& call, const ir::Function& dense) {
  ir::Uniforms words(ir::slot::count(dense));
  for (const int slot : {ir::slot::kSize, ir::slot::kEnd})
    std::copy_n(call.uniforms().begin(), 3, words.begin() + slot);
  // A view has more words in the call itself, but its extents come first.
  for (int i = 0; i < std::ssize(dense.parameters); ++i) {
    const int first = ir::slot::of_parameter(dense, i);
    if (!ir::slot::is_whole(dense, first)) continue;
    std::copy_n(call.uniforms().begin() + ir::slot::of_parameter(call.variants().cell(), i),
                ir::slot::of_parameter(dense, i + 1) - first, words.begin() + first);
  }
  return words;
}

/// Numbers and checks are settled for the whole launch, so that a share cannot differ from it.
ir::Function settled(const ir::Function& dense, const passes::NumberPlan& numbers,
                     const Options& options) {
  ir::Function cell = passes::resolve_numbers(dense, numbers);
  if (options.checked) cell = passes::check_reads(cell);
  if (options.loop_cap) cell = passes::cap_loops(cell, *options.loop_cap);
  return cell;
}

}  // namespace

SharedKernel& SharedKernel::of(const Call& call) {
  std::shared_ptr<void>& kept = call.variants().for_group;
  if (!kept) kept = std::make_shared<Family>(Family{dense_cell(call)});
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
      cell_(settled(family.cell, numbers_, call.options())),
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
  const auto [low, high] = indices->axes[array.rank - 1 - axis];
  switch (array.boundary) {
    case Boundary::Zero:
    case Boundary::Flat: break;
    case Boundary::Clamp:
      return {{std::clamp<std::int64_t>(low, 0, extent - 1),
               std::clamp<std::int64_t>(high, 0, extent - 1) + 1}};
    case Boundary::Wrap: {
      if (high - low + 1 >= extent) return {{0, extent}};
      const std::int64_t begin = (low % extent + extent) % extent;
      return {{begin, begin + high - low + 1}, low - begin};
    }
  }
  const Rows inside{std::max<std::int64_t>(low, 0), std::min(high + 1, extent)};
  return {inside.is_empty() ? Rows{} : inside};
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
