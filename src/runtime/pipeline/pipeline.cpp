#include "cellwise/pipeline.hpp"

#include <bit>
#include <mutex>
#include <ranges>

#include "runtime/access.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/pipeline/improve.hpp"
#include "runtime/pipeline/replay.hpp"
#include "runtime/pipeline/run_time_values.hpp"
#include "runtime/pipeline/same_work.hpp"

namespace cellwise {
namespace {

using namespace runtime;

constexpr std::size_t kMaxRecordings = 16;

std::string list(const Recording& recording, int depth) {
  std::string text;
  for (const Step& step : recording.steps) {
    text += std::string(2 * depth, ' ') + step.name + "\n";
    if (!step.loop) continue;
    const bool is_uniform = step.loop->segments.size() == 1 && step.loop->segments[0].unrolled == 1;
    for (const Loop::Segment& segment : step.loop->segments) {
      if (!is_uniform) {
        text += std::string(2 * depth + 2, ' ') +
                std::to_string(segment.iterations * segment.unrolled) + " of them";
        if (segment.unrolled > 1) text += ", " + std::to_string(segment.unrolled) + " at a time";
        text += ":\n";
      }
      text += list(step.loop->bodies[segment.body], depth + (is_uniform ? 1 : 2));
    }
  }
  return text;
}

/// All that a pipeline's function can learn about its arguments.
std::vector<std::int64_t> key_of(std::span<const Argument> arguments) {
  std::vector<std::int64_t> key;
  for (const Argument& argument : arguments) {
    const AnyArray& array = argument.array();
    key.insert(key.end(),
               {static_cast<int>(argument.kind()), std::ssize(argument.numbers()), array.rank(),
                static_cast<int>(array.element().storage), array.element().components,
                argument.boundary() ? static_cast<int>(*argument.boundary()) : -1});
    key.insert(key.end(), array.shape().begin(), array.shape().end());
    if (array)
      key.insert(key.end(), {argument.slice_axes(), array.is_view() ? 1 : 0,
                             static_cast<std::int64_t>(Access::memory(array)->bytes())});
    if (array.is_view()) {
      const View view = Access::view(array);
      key.push_back(view.offset);
      key.insert(key.end(), view.strides.begin(), view.strides.end());
    }
    for (int i = 0; const double number : argument.numbers()) {
      key.insert(key.end(), {std::bit_cast<std::int64_t>(number),
                             static_cast<std::int64_t>(argument.low_bits(i++))});
    }
  }
  return key;
}

Arrays arrays_among(std::span<const Argument> arguments) {
  Arrays arrays;
  for (const Argument& argument : arguments) {
    if (argument.kind() == Argument::Kind::Array) arrays.push_back(argument.array());
  }
  return arrays;
}

}  // namespace

class AnyPipeline::Recordings {
 public:
  struct Plan {
    /// As it was recorded, with the varying operands marked.
    Recording pattern;
    Recording improved;
    int slots = 0;
    bool has_tiles = false;
  };

  struct Entry {
    std::vector<std::int64_t> key;
    std::vector<Device> devices;
    std::shared_ptr<Plan> plan;
    /// Of the varying operands.
    std::vector<Argument> values;
    /// A derivative need not read the value that it belongs to, but is worthless if that faults.
    bool pools_faults = false;
  };

  explicit Recordings(Function function) : function_(std::move(function)) {}

  const Function& function() const { return function_; }

  std::shared_ptr<const Entry> find(std::span<const Argument> arguments) {
    Entry wanted{.key = key_of(arguments)};
    for (const AnyArray& array : arrays_among(arguments)) wanted.devices.push_back(array.device());

    const std::scoped_lock lock(mutex_);
    for (const auto& entry : entries_) {
      if (entry->key == wanted.key && entry->devices == wanted.devices) return entry;
    }
    Recorder recorder;
    Recording recording = recorder.record(function_, arguments);
    wanted.pools_faults = recorder.has_derivative();
    const std::vector<Operand*> operands = operands_in(recording);
    const std::shared_ptr<Plan> earlier = find_same_work(recording);
    const bool is_served = earlier && mark_varying(operands, earlier->pattern, wanted.values);
    wanted.plan =
        is_served ? earlier : make_plan(std::move(recording), recorder.slots(), earlier != nullptr);

    if (entries_.size() == kMaxRecordings) entries_.erase(entries_.begin());
    return entries_.emplace_back(std::make_shared<const Entry>(std::move(wanted)));
  }

 private:
  /// Tiles are compiled for one set of values, which is worth it until there have been many.
  std::shared_ptr<Plan> find_same_work(const Recording& recording) const {
    const bool wants_tiles = entries_.size() < kMaxRecordings || is_worth_compiling(recording);
    for (const auto& entry : std::views::reverse(entries_)) {
      const Recording& pattern = entry->plan->pattern;
      if (pattern.parameters != recording.parameters ||
          !is_same_work_on_other_values(pattern, recording))
        continue;
      return entry->plan->has_tiles && wants_tiles ? nullptr : entry->plan;
    }
    return nullptr;
  }

  /// Marks the operands that vary in the pattern or differ from it, and collects their values.
  /// Gives whether the pattern has all of them marked.
  static bool mark_varying(const std::vector<Operand*>& operands, Recording& pattern,
                           std::vector<Argument>& values) {
    bool is_covered = true;
    for (auto own = operands.begin(); const Operand* known : operands_in(pattern)) {
      Operand& operand = **own++;
      if (known->varying < 0 && is_same_value(*known, operand)) continue;
      is_covered = is_covered && known->varying >= 0;
      operand.varying = static_cast<int>(values.size());
      values.push_back(operand.argument);
    }
    return is_covered;
  }

  std::shared_ptr<Plan> make_plan(Recording recording, int slots, bool is_general) const {
    auto plan = std::make_shared<Plan>(Plan{copy_of(recording), std::move(recording), slots});
    // Once the list is full, the sizes may well differ at every call.
    plan->has_tiles =
        improve(plan->improved, plan->slots, entries_.size() == kMaxRecordings && !is_general);
    mark_last_uses(plan->improved);
    return plan;
  }

  Function function_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Entry>> entries_;
};

AnyPipeline::AnyPipeline(Function function)
    : recordings_(std::make_shared<Recordings>(std::move(function))) {}

std::vector<AnyArray> AnyPipeline::call(std::span<const Argument> arguments) const {
  // Inside another pipeline, these calls become part of that one. A derivation must see them too.
  if (Recorder::active() != nullptr || Derivation::innermost() != nullptr)
    return recordings_->function()(arguments);
  const auto entry = recordings_->find(arguments);
  const Arrays arrays = arrays_among(arguments);
  std::optional<Arrays> results;
  const auto run = [&] {
    results = replay(entry->plan->improved, entry->plan->slots, arrays, entry->values,
                     entry->pools_faults);
  };
  arrays.empty() ? run() : Access::memory(arrays[0])->backend().replay(run);
  return results ? std::move(*results) : recordings_->function()(arguments);
}

std::string AnyPipeline::listing(std::span<const Argument> arguments) const {
  if (Recorder::active() != nullptr || Derivation::innermost() != nullptr) {
    throw ArgumentError("a pipeline cannot be listed inside a pipeline's function or a derivative");
  }
  return list(recordings_->find(arguments)->plan->improved, 0);
}

}  // namespace cellwise
