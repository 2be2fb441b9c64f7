#include "runtime/pipeline/replay.hpp"

#include <map>

#include "runtime/access.hpp"
#include "runtime/pipeline/loop.hpp"

namespace cellwise::runtime {
namespace {

class Replay {
 public:
  explicit Replay(int slots) : contents_(slots) {}

  Arrays run(const Recording& recording, const Arrays& parameters) {
    fill(recording.parameters, parameters);
    for (const Step& step : recording.steps) {
      fill(step.results, step.round ? run_loop(step) : launch(step));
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
    if (operand.slot < 0) return operand.argument;
    const AnyArray& view = operand.argument.array();
    return {Access::array(contents_[operand.slot], view.shape(), view.element()),
            operand.argument.boundary()};
  }

  Arrays arrays(const std::vector<Operand>& operands) const {
    Arrays result;
    for (const Operand& operand : operands) result.push_back(value_of(operand).array());
    return result;
  }

  Arrays launch(const Step& step) const {
    std::vector<Argument> arguments;
    arguments.reserve(step.operands.size());
    for (const Operand& operand : step.operands) arguments.push_back(value_of(operand));
    return step.kernel ? step.kernel->call(arguments) : step.action(arguments);
  }

  Arrays run_loop(const Step& step) {
    return run_rounds(step.rounds, arrays(step.operands), [&](const Arrays& state) {
      std::pair<Arrays, Below> next{run(*step.round, state), {}};
      if (step.bound) {
        next.second = {next.first.back(), *step.bound};
        next.first.pop_back();
      }
      return next;
    });
  }

  std::vector<std::shared_ptr<Memory>> contents_;
};

}  // namespace

void mark_last_uses(Recording& recording) {
  std::map<int, Step*> last;
  for (const int slot : recording.parameters) last[slot] = nullptr;
  for (Step& step : recording.steps) {
    if (step.round) mark_last_uses(*step.round);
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

Arrays replay(const Recording& recording, int slots, const Arrays& parameters) {
  return Replay(slots).run(recording, parameters);
}

}  // namespace cellwise::runtime
