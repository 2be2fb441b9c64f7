#include "runtime/pipeline/replay.hpp"

#include <algorithm>
#include <map>

#include "runtime/access.hpp"
#include "runtime/pipeline/loop.hpp"

namespace cellwise::runtime {
namespace {

struct IterationNotRecorded : std::exception {};

class Replay {
 public:
  Replay(int slots, std::span<const Argument> values, Faults* pooled)
      : contents_(slots), values_(values), pooled_(pooled) {}

  Arrays run(const Recording& recording, const Arrays& parameters) {
    fill(recording.parameters, parameters);
    for (const Step& step : recording.steps) {
      fill(step.results, step.loop ? run_loop(step) : launch(step));
      for (const int slot : step.last_uses) contents_[slot].reset();
    }
    Arrays results = arrays(recording.results);
    for (const int slot : recording.parameters) contents_[slot].reset();
    for (const Step& step : recording.steps) {
      for (const int slot : step.results) contents_[slot].reset();
    }
    return results;
  }

 private:
  void fill(const std::vector<int>& slots, const Arrays& arrays) {
    for (std::size_t i = 0; i < slots.size(); ++i) contents_[slots[i]] = Access::memory(arrays[i]);
  }

  Argument value_of(const Operand& operand) const {
    const Argument& given = operand.varying >= 0 ? values_[operand.varying] : operand.argument;
    return operand.slot < 0 ? given : Access::with_memory(given, contents_[operand.slot]);
  }

  Arrays arrays(const std::vector<Operand>& operands) const {
    Arrays result;
    for (const Operand& operand : operands) result.push_back(value_of(operand).array());
    return result;
  }

  Arrays launch(const Step& step) {
    std::vector<Argument> arguments;
    arguments.reserve(step.operands.size());
    for (const Operand& operand : step.operands) arguments.push_back(value_of(operand));
    // An array that only the arguments hold may be changed in place.
    for (const int slot : step.last_uses) contents_[slot].reset();
    Arrays results = step.action ? step.action(arguments) : step.kernel->call(arguments);
    if (pooled_ != nullptr) {
      for (const AnyArray& each : results) pooled_->inherit(Access::memory(each)->faults);
      if (!results.empty() && Access::memory(results[0])->backend().description().can_wait)
        pooled_->limit();
    }
    return results;
  }

  Arrays run_loop(const Step& step) {
    const Loop& loop = *step.loop;
    auto segment = loop.segments.begin();
    int done = 0;
    Arrays start = arrays(step.operands);
    Below first;
    if (loop.first_bound) {
      first = {start.back(), *loop.first_bound};
      start.pop_back();
    }
    return run_iterations(loop.iterations, std::move(start), first, [&](const Arrays& state) {
      if (done++ == segment->iterations) {
        if (++segment == loop.segments.end()) throw IterationNotRecorded();
        done = 1;
      }
      std::pair<Arrays, Below> next{run(loop.bodies[segment->body], state), {}};
      if (segment->bound) {
        next.second = {next.first.back(), *segment->bound};
        next.first.pop_back();
      }
      return next;
    });
  }

  std::vector<std::shared_ptr<Memory>> contents_;
  std::span<const Argument> values_;
  Faults* pooled_;
};

}  // namespace

void mark_last_uses(Recording& recording) {
  std::map<int, Step*> last;
  for (const int slot : recording.parameters) last[slot] = nullptr;
  for (Step& step : recording.steps) {
    if (step.loop) std::ranges::for_each(step.loop->bodies, mark_last_uses);
    for_each_use(step, [&](int slot) {
      if (last.contains(slot)) last[slot] = &step;
    });
    for (const int slot : step.results) last[slot] = &step;
  }
  for (const Operand& result : recording.results) last.erase(result.slot);
  for (const auto& [slot, step] : last) {
    if (step != nullptr) step->last_uses.push_back(slot);
  }
}

std::optional<Arrays> replay(const Recording& recording, int slots, const Arrays& parameters,
                             std::span<const Argument> values, bool pools_faults) try {
  Faults pooled;
  Arrays results =
      Replay(slots, values, pools_faults ? &pooled : nullptr).run(recording, parameters);
  for (AnyArray& each : results) each = with_faults(each, pooled);
  return results;
} catch (const IterationNotRecorded&) {
  return std::nullopt;
}

}  // namespace cellwise::runtime
