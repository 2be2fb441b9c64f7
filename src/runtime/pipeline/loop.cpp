#include "runtime/pipeline/loop.hpp"

#include <fmt/core.h>

#include "runtime/memory.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {
namespace {

std::string describe(const AnyArray& array) {
  return fmt::format("{} of {} on '{}'", to_string(array.shape()),
                     runtime::describe(array.element()), array.device().name());
}

void check_round(const Arrays& before, const Arrays& after, const Below& stop) {
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i].shape() != after[i].shape() || before[i].element() != after[i].element() ||
        before[i].device() != after[i].device()) {
      throw ArgumentError(
          fmt::format("a loop's state must keep its shape and type, but a round turns {} into {}",
                      describe(before[i]), describe(after[i])));
    }
  }
  const Element element = stop.value.element();
  if (stop.value &&
      (stop.value.shape().count() * element.components != 1 || size_of(element.storage) != 4)) {
    throw ArgumentError(fmt::format("repeat_until tests one number of 32 bits, not {}: reduce it",
                                    describe(stop.value)));
  }
}

bool holds(const Below& stop) {
  switch (stop.value.element().storage) {
    case Storage::Float32: return stop.value.map<float>()[0] < stop.bound;
    case Storage::Uint32: return stop.value.map<std::uint32_t>()[0] < stop.bound;
    default: return stop.value.map<std::int32_t>()[0] < stop.bound;
  }
}

Arrays record_rounds(Recorder& recorder, int rounds, const Arrays& state,
                     const detail::Round& round) {
  std::vector<Layout> results;
  for (const AnyArray& array : state) results.push_back({array.shape(), array.element()});
  Step step{.rounds = rounds};
  const auto one_round = [&](std::span<const Argument> parameters) {
    Arrays before;
    for (const Argument& parameter : parameters) before.push_back(parameter.array());
    auto [after, stop] = round(before);
    check_round(before, after, stop);
    if (stop.value) {
      step.bound = stop.bound;
      after.push_back(stop.value);
      results.push_back({1, {Storage::Int32}});
    }
    return after;
  };
  const std::vector<Argument> operands(state.begin(), state.end());
  step.round = std::make_unique<Recording>(recorder.record(one_round, operands));
  step.name = step.bound ? fmt::format("repeat until below {}, at most {}:", *step.bound, rounds)
                         : fmt::format("repeat {}:", rounds);
  return recorder.add(std::move(step), operands, state[0].device(), results);
}

}  // namespace

Arrays run_rounds(int rounds, Arrays state, const detail::Round& round) {
  for (std::int32_t done = 0; done < rounds;) {
    auto [next, stop] = round(state);
    check_round(state, next, stop);
    state = std::move(next);
    ++done;
    if (stop.value && (holds(stop) || done == rounds)) {
      state.push_back(state[0].device().upload({done}));
      break;
    }
  }
  return state;
}

}  // namespace cellwise::runtime

namespace cellwise {

detail::Arrays detail::repeat(int rounds, Arrays state, const Round& round) {
  if (rounds < 0) throw ArgumentError(fmt::format("a loop cannot run {} rounds", rounds));
  if (state.empty()) throw ArgumentError("a loop's state needs at least one array");
  runtime::Recorder* const recorder = runtime::Recorder::active();
  return recorder != nullptr ? runtime::record_rounds(*recorder, rounds, state, round)
                             : runtime::run_rounds(rounds, std::move(state), round);
}

}  // namespace cellwise
