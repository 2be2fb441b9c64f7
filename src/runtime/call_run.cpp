// Gives a checked call the arrays for its results, and launches or records it.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/copies.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/variants.hpp"
#include "runtime/written_arrays.hpp"

namespace cellwise::runtime {
namespace {

/// Calls `visit` with the first z of each run of planes that a region of a folded grid covers.
void for_each_run(const Shape& grid, const Region& region, int axis, std::int64_t outer,
                  const auto& visit) {
  const std::int64_t first = outer * grid[axis] + region.offset[axis];
  if (axis == grid.rank() - 3) return visit(first);
  for (std::int64_t i = 0; i < region.shape[axis]; ++i)
    for_each_run(grid, region, axis + 1, first + i, visit);
}

}  // namespace

std::vector<AnyArray> Call::run() const {
  std::vector<AnyArray> results(variants_->result_count());
  run(results);
  return results;
}

void Call::run(std::span<AnyArray> results) const {
  if (variants_->result_count() != results.size()) {
    refuse(fmt::format("has {} outputs, but its type names {}", variants_->result_count(),
                       results.size()));
  }
  const std::vector<AnyArray*>& targets = kernel_.targets_;
  if (!targets.empty()) check_targets();
  if (Derivation* derivation = watcher()) return derivation->take_call(*this, results);
  if (Recorder* recorder = Recorder::active()) return record(*recorder, results);

  Distributor* const group = device_->distributor();
  group != nullptr ? group->run(*this, results) : run_here(results);
  for (std::size_t i = 0; i < targets.size(); ++i) *targets[i] = results[i];
}

void Call::run_here(std::span<AnyArray> results) const {
  const std::vector<AnyArray*>& targets = kernel_.targets_;
  std::vector<std::size_t> patches;
  for (std::size_t i = 0; i < variants_->outputs().size(); ++i) {
    if (!targets.empty() && may_overwrite(i)) {
      results[i] = *targets[i];
    } else if (!is_partial() || grid_.count() == 0) {
      results[i] = make_result(i);
    } else if (may_patch(i)) {
      results[patches.emplace_back(i)] = make_result(i);
    } else {
      Access::writable_buffer(results[i] = *targets[i]);
    }
  }
  launch(results);

  for (const std::size_t i : patches) {
    const Argument computed = std::exchange(results[i], *targets[i]);
    const AnyKernel patch = copy_kernel(results[i]).into(*targets[i], *kernel_.region_);
    Call(patch, {&computed, 1}).launch(results.subspan(i, 1));
  }
}

void Call::check_targets() const {
  const std::vector<AnyArray*>& targets = kernel_.targets_;
  if (targets.size() != variants_->result_count()) {
    refuse(fmt::format("has {}, and into() is given {}; give it one array for each",
                       variants_->result_count() == 1 ? "one output" : "several outputs",
                       targets.size()));
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto [shape, element] = layout_of(i);
    if (shape != targets[i]->shape()) {
      refuse(fmt::format("{} {}, but the array given to into() has the shape {}",
                         shape == grid_ ? "runs over" : "gives", to_string(shape),
                         to_string(targets[i]->shape())));
    }
    if (element != targets[i]->element()) {
      refuse(fmt::format("gives {}, but the array given to into() holds {}", describe(element),
                         describe(targets[i]->element())));
    }
  }
}

Derivation* Call::watcher() const {
  Derivation* found = Derivation::of_loop();
  for (const auto arguments : {arguments_, bound_arguments()}) {
    for (const Argument& each : arguments) found = Derivation::watching(each.array(), found);
  }
  for (const AnyArray* target : kernel_.targets_) {
    if (is_partial()) found = Derivation::watching(*target, found);
  }
  return found;
}

AnyKernel Call::placed_kernel() const {
  AnyKernel kernel = kernel_.over(grid_).on(Access::device(device_));
  kernel.targets_.clear();
  kernel.region_.reset();
  return kernel;
}

void Call::record(Recorder& recorder, std::span<AnyArray> results) const {
  const Device device = Access::device(device_);
  const AnyKernel kernel = placed_kernel();
  Step step{.name = program_.name(), .kernel = kernel, .region = kernel_.region_};

  std::vector<Argument> operands(arguments_.begin(), arguments_.end());
  for (const AnyArray* target : kernel_.targets_) {
    if (kernel_.region_) operands.emplace_back(*target);
  }
  const bool yields_axis = std::ranges::any_of(variants_->outputs(), &ir::Output::count);
  if (kernel_.region_ || yields_axis || !variants_->written().empty() || grid_.rank() > 3 ||
      !has_cells() || type_.has_long_outputs) {
    step.action = [kernel, region = kernel_.region_,
                   count = arguments_.size()](std::span<Argument> all) {
      Arrays targets;
      std::vector<AnyArray*> pointers;
      pointers.reserve(all.size());
      for (Argument& target : all.subspan(count))
        targets.push_back(std::exchange(target, 0).array());
      for (AnyArray& target : targets) pointers.push_back(&target);
      return Call(region ? kernel.into(pointers, region) : kernel, all.first(count),
                  Arguments::Expiring)
          .run();
    };
  }

  std::vector<Layout> layouts;
  layouts.reserve(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) layouts.push_back(layout_of(i));
  std::ranges::move(recorder.add(std::move(step), operands, device, layouts), results.begin());
  for (std::size_t i = 0; i < kernel_.targets_.size(); ++i) *kernel_.targets_[i] = results[i];
}

AnyArray Call::make_result(std::size_t result) const {
  const auto [shape, element] = layout_of(result);
  return Access::array(std::make_shared<Memory>(
                           device_, checked_bytes(shape, element, "the output"), element.storage),
                       shape, element);
}

bool Call::is_expiring(const AnyArray& array, int others) const {
  const auto holds_it = [&](const Argument& each) {
    return each.array() && Access::memory(each.array()) == Access::memory(array);
  };
  return lifetime_ == Arguments::Expiring &&
         !Access::is_shared(array, std::ranges::count_if(arguments_, holds_it) + others);
}

// A target that is also an input is shared, since its Argument holds it. A call that may stop half
// way must leave the target as it was.
bool Call::may_overwrite(std::size_t result) const {
  return !Access::is_shared(*kernel_.targets_[result]) && !kernel_.options().stop.stop_possible();
}

// Cells must read the target's old contents. So a small region is computed in another array, whose
// other cells are never touched, and is then copied into place.
bool Call::may_patch(std::size_t result) const {
  return !device_->target().draws() && variants_->outputs()[result].count == 0 &&
         2 * kernel_.region_->shape.count() < grid_.count() &&
         is_expiring(*kernel_.targets_[result], 1);
}

Faults Call::inherited_faults() const {
  Faults faults;
  for (const AnyArray* target : kernel_.targets_) {
    if (is_partial()) faults.inherit(Access::memory(*target)->faults);
  }
  for (const auto arguments : {arguments_, bound_arguments()}) {
    for (const Argument& each : arguments) {
      if (each.array()) faults.inherit(Access::memory(each.array())->faults);
    }
  }
  if (device_->backend().description().can_wait) faults.limit();
  return faults;
}

// A call that is only recorded or listed must not move the stream.
const ir::Uniforms& Call::seeded_uniforms(ir::Uniforms& storage) const {
  const std::optional<RandomStream>& stream = kernel_.options().random;
  if (!stream) return uniforms_;
  write_seed(stream->next_seed(), storage = uniforms_);
  return storage;
}

std::uint64_t Call::take_seed() const {
  ir::Uniforms reseeded;
  const std::int32_t* seed = &seeded_uniforms(reseeded)[ir::slot::kSeed];
  return static_cast<std::uint32_t>(seed[0]) | static_cast<std::uint64_t>(seed[1]) << 32;
}

void Call::launch(std::span<AnyArray> results) const {
  if (Distributor* const group = device_->distributor()) return group->run_program(*this, results);
  if (!variants_->written().empty()) return launch_writing(results);
  std::vector<backends::Buffer*> outputs;
  outputs.reserve(results.size());
  for (const AnyArray& result : results) outputs.push_back(&Access::memory(result)->buffer());
  ir::Uniforms reseeded;
  Faults faults = inherited_faults();
  queue({.inputs = inputs_, .outputs = outputs, .uniforms = seeded_uniforms(reseeded)}, faults);
  for (const AnyArray& result : results) Access::memory(result)->faults = faults;
}

void Call::launch_writing(std::span<AnyArray> results) const {
  const std::size_t yielded = variants_->outputs().size();
  const auto is_spare = [&](std::size_t written) {
    const AnyArray& array = arguments_[variants_->written()[written].index].array();
    const bool is_target =
        !kernel_.targets_.empty() &&
        Access::memory(*kernel_.targets_[yielded + written]) == Access::memory(array);
    return lifetime_ == Arguments::Expiring && !Access::is_shared(array, is_target ? 2 : 1) &&
           !kernel_.options().stop.stop_possible();
  };
  ir::Uniforms reseeded;
  Faults faults = inherited_faults();
  launch_with_written_arrays(
      {*variants_, arguments_, inputs_, seeded_uniforms(reseeded), copies_, is_spare}, results,
      faults, [&](const backends::Launch& launch) { queue(launch, faults); });
}

void Call::queue(backends::Launch launch, Faults& faults) const {
  std::atomic<bool> stop = false;
  const std::stop_callback on_stop(kernel_.options().stop, [&] { stop = true; });
  launch.stop = &stop;
  launch.throw_if_stopped();
  if (!has_cells()) return;

  const auto launch_once = [&] {
    variants_->choose(launch, kernel_.options())
        ->code->launch(launch, [&](const auto& legend) -> backends::Buffer& {
          return faults.add_record(device_, legend, fault_grid_ ? *fault_grid_ : grid_);
        });
  };
  if (grid_.rank() > 3 && is_partial()) {
    ir::Uniforms narrowed(launch.uniforms.begin(), launch.uniforms.end());
    launch.uniforms = narrowed;
    for_each_run(grid_, *kernel_.region_, 0, 0, [&](std::int64_t first) {
      narrowed[ir::slot::kBegin + 2] = static_cast<std::int32_t>(first);
      narrowed[ir::slot::kEnd + 2] =
          static_cast<std::int32_t>(first + kernel_.region_->shape[grid_.rank() - 3]);
      launch_once();
    });
  } else {
    launch_once();
  }
  if (device().is_synchronous()) faults.settle();
}

}  // namespace cellwise::runtime
