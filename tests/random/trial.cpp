#include "random/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <exception>
#include <set>
#include <utility>

#include "backends/reference/reference_backend.hpp"
#include "frontend/js/script.hpp"
#include "ir/text/printer.hpp"
#include "ir/verifier.hpp"
#include "passes/lower.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "passes/prepare/adapt_to_call.hpp"
#include "random/launch.hpp"
#include "runtime/access.hpp"
#include "runtime/device_state.hpp"
#include "runtime/generalizer.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

using namespace ir;

/// More than any cache holds.
constexpr int kManyCells = 1 << 24;
/// More instructions than these take many seconds to compile, so the block is made smaller.
constexpr std::size_t kMostInstructions = 10000;
constexpr std::size_t kMostInSoftware = 2500;

std::string choose_schedule(Dice& dice, const Target& target, std::size_t size) {
  const std::string lane_axis = dice.pick({"x", "x", "x", "x", "x", "y", "parts"});
  std::string schedule = "lanes=" + lane_axis + " ";
  const auto maybe = [&](int chance, std::string_view name, const auto& value) {
    const Dice::Branch branch(dice);
    if (dice.percent(chance)) schedule += fmt::format("{}={} ", name, value());
  };
  const auto pair = [&](std::initializer_list<int> xs, std::initializer_list<int> ys) {
    const int x = dice.pick(xs);
    return fmt::format("{}x{}", x, dice.pick(ys));
  };
  const auto block = [&](std::initializer_list<int> xs, std::initializer_list<int> ys) {
    const std::string plane = pair(xs, ys);
    return fmt::format("{}x{}", plane, dice.pick({1, 1, 2, 3}));
  };
  if (target.has_vectors()) {
    const bool along_y = lane_axis == "y";
    const int width = target.vector_lanes;
    const std::initializer_list<int> lanes{width,     width,     width, 2 * width,
                                           4 * width, width / 2, 2,     1};
    const std::initializer_list<int> copies{1, 1, 2, 2, 3, 4, 6};
    maybe(90, "block", [&] { return along_y ? block(copies, lanes) : block(lanes, copies); });
    maybe(size < 60 ? 30 : 0, "block", [&] { return fmt::format("{0}x{0}", width); });
    maybe(70, "group", [&] { return pair({1, 2, 3, 8, 64, 64}, {1, 2, 5, 16}); });
    maybe(50, "stage", [] { return 1; });
  } else {
    maybe(90, "block", [&] { return block({1, 2, 4, 4, 4, 8, 3}, {1, 1, 2, 2, 4, 3}); });
    maybe(80, "group", [&] { return pair({1, 2, 4, 8, 8, 16, 3}, {1, 2, 4, 8, 8, 5}); });
    maybe(70, "run", [&] { return dice.pick({4, 4, 1}); });
    maybe(75, "stage", [&] { return dice.pick({4, 8, 16, 0}); });
  }
  maybe(lane_axis == "parts" ? 100 : 20, "parts", [&] { return dice.pick({2, 4, 8, 16, 32}); });
  maybe(50, "unroll", [&] { return dice.pick({1, 2, 3, 4, size < 80 ? 16 : 2}); });
  return schedule;
}

/// What the runtime would assume after some earlier calls. Those may have had large grids, for
/// which the cost model chooses differently.
passes::Assumptions choose_assumptions(Dice& dice, const Function& cell, const Uniforms& uniforms) {
  const Dice::Branch branch(dice);
  const int earlier_calls = dice.weighted({8, 4, 1, 1, 2});
  const int chance = dice.pick({100, 50});
  runtime::Generalizer generalizer(cell);
  Uniforms earlier = uniforms;
  for (const int index : generalizer.whole_slots()) {
    const bool follows_size = index >= slot::kBegin && index < slot::kSeed;
    if (earlier_calls == 0 || follows_size || earlier[index] == 1 || !dice.percent(chance))
      continue;
    earlier[index] = dice.pick({1024, 4096, 1000, 77});
    if (index < slot::kBegin) {
      const int others = earlier[(index + 1) % 3] * earlier[(index + 2) % 3];
      earlier[index] = std::max(
          dice.percent(40) ? kManyCells / others : std::min(earlier[index], kManyCells / others),
          2);
      earlier[slot::kBegin + index] = 0;
      earlier[slot::kEnd + index] = earlier[index];
    }
  }
  for (int call = 0; call < earlier_calls; ++call) generalizer.next(earlier);
  return {generalizer.next(uniforms), dice.percent(50) ? earlier : uniforms};
}

struct Attempt {
  const char* name;
  bool is_forced;
  bool is_staged;
};

constexpr std::array kAttempts{Attempt{"the default schedule", false, false},
                               Attempt{"a forced schedule", true, false},
                               Attempt{"every stage cut off", true, true}};

struct Failure {
  /// Where it happened, which shrinking must not change.
  std::string stage;
  std::string report;
};

class Trial {
 public:
  Trial(std::uint64_t seed, std::set<Dice::BranchId> pruned, const Device& device,
        Precision precision)
      : dice_(seed, std::move(pruned)),
        device_(device),
        backend_(runtime::Access::backend(device)),
        target_(backend_.description().target) {
    const Dice::Branch branch(dice_);
    specimen_ = generate_specimen(dice_, backend_.description().runs_shaders());
    is_double_ = precision == Precision::Double && !specimen_.javascript.empty();
  }

  const Dice& dice() const { return dice_; }

  std::optional<Failure> run() {
    try {
      const std::optional<std::string> difference = first_difference();
      if (!difference) return std::nullopt;
      return Failure{stage_, report(*difference)};
    } catch (const std::exception& error) {
      if (is_refusal(error.what())) return std::nullopt;
      return Failure{stage_ + " threw", report(error.what())};
    }
  }

 private:
  std::optional<std::string> first_difference() {
    const auto interpreter = backends::open_reference();
    if (is_double_) specimen_ = in_double_precision(specimen_);
    Function cell = specimen_.cell;
    verify(cell, "the generator");
    std::feclearexcept(FE_UNDERFLOW);
    Results expected = launch(*interpreter, cell, specimen_);
    // A GPU may flush subnormal numbers, so only that it runs can be checked.
    const bool comparable =
        !backend_.description().runs_shaders() || std::fetestexcept(FE_UNDERFLOW) == 0;

    if (!specimen_.javascript.empty() && !is_double_) {
      stage_ = "the JavaScript front end";
      cell = compile_javascript(specimen_);
      const Results direct = std::exchange(expected, launch(*interpreter, cell, specimen_));
      if (auto difference = compare(expected, direct, specimen_, false)) return difference;
    }
    if (runtime::Access::state(device_)->distributor() != nullptr) {
      stage_ = "a call on the group";
      const Results actual = call(device_, cell, specimen_);
      const auto difference = compare(actual, expected, specimen_, cell.math == MathMode::Strict);
      return comparable ? difference : std::nullopt;
    }
    if (target_.interprets) return std::nullopt;

    for (const auto& [name, is_forced, is_staged] : kAttempts) {
      const Dice::Branch branch(dice_);
      stage_ = name;
      assumed_ = choose_assumptions(dice_, cell, specimen_.uniforms);
      passes::Stage last{cell, assumed_};
      if (is_staged) {
        last = passes::plan_stages(cell, assumed_, target_, {1e12, /*is_eager=*/true});
        if (last.producers.empty()) continue;
      }
      schedule_.clear();
      std::vector<Function> programs;
      for_each_stage(last, [&](const passes::Stage& each, std::string_view) {
        programs.push_back(lower(each, is_forced && (!is_staged || dice_.percent(50))));
      });
      const std::optional<Results> actual = launch(backend_, last, programs, specimen_);
      if (!actual) continue;
      auto difference = compare(*actual, expected, specimen_, cell.math == MathMode::Strict);
      if (difference && comparable) return difference;
    }
    return std::nullopt;
  }

  Function lower(const passes::Stage& stage, bool is_forced) {
    const std::string wish =
        is_forced ? choose_schedule(dice_, target_, specimen_.cell.insts.size()) : "";
    const std::string earlier = std::exchange(schedule_, schedule_ + wish);
    passes::Lowered lowered = passes::lower(stage.cell, stage.assumed, target_, wish);
    if (lowered.program.insts.size() >
        (target_.emulates_threads ? kMostInSoftware : kMostInstructions)) {
      lowered = passes::lower(stage.cell, stage.assumed, target_,
                              lowered.schedule + " block=2x1x1 unroll=1 stage=0");
    }
    schedule_ = earlier + lowered.schedule + "; ";
    verify(lowered.program, "lower");
    return std::move(lowered.program);
  }

  std::string report(const std::string& what) const {
    std::string text = fmt::format("With {}, {}\nSchedule: {}\n", stage_, what, schedule_);
    for (int index = 0; index < std::ssize(specimen_.uniforms); ++index) {
      if (!slot::is_whole(specimen_.cell, index)) continue;
      text += fmt::format("{}={} ", slot::name(specimen_.cell, index), specimen_.uniforms[index]);
      if (assumed_.ranges.empty() || assumed_.ranges[index].is_point()) continue;
      const auto [low, high] = assumed_.ranges[index];
      text += fmt::format("({} to {}, typically {}) ", low, high, assumed_.typical[index]);
    }
    return fmt::format("{}\n{}{}", text, specimen_.javascript, print(specimen_.cell));
  }

  Dice dice_;
  Device device_;
  backends::Backend& backend_;
  Target target_;
  Specimen specimen_;
  bool is_double_ = false;
  std::string stage_ = "the interpreter";
  passes::Assumptions assumed_;
  std::string schedule_;
};

}  // namespace

Function compile_javascript(const Specimen& specimen) {
  js::Signature signature{.result = specimen.cell.outputs[0].storage,
                          .precision = specimen.cell.precision};
  for (const Parameter& each : specimen.cell.parameters) signature.arguments.push_back({each});
  Function cell = js::Script({"kernel.js", specimen.javascript}).lower(signature);
  passes::CallForm dense;
  for (const Parameter& each : cell.parameters)
    dense.arguments.push_back({each.rank, each.element});
  cell = passes::adapt_to_call(cell, dense);
  cell.math = specimen.cell.math;
  return passes::resolve_numbers(cell, passes::plan_numbers(cell, specimen.uniforms));
}

Specimen in_double_precision(Specimen specimen) {
  specimen.cell.precision = Precision::Double;
  specimen.cell.math = MathMode::Strict;
  Storage& result = specimen.cell.outputs[0].storage;
  if (result == Storage::Float32) result = Storage::Float64;
  specimen.cell = compile_javascript(specimen);
  return specimen;
}

std::optional<std::string> find_difference(std::uint64_t seed, const Device& device, int most_steps,
                                           Precision precision) {
  Trial original(seed, {}, device, precision);
  std::optional<Failure> failure = original.run();
  if (!failure) return std::nullopt;

  std::set<Dice::BranchId> pruned;
  std::set<Dice::BranchId> tried;
  std::vector<Dice::BranchId> branches = original.dice().branches();
  for (int step = 0; step < most_steps; ++step) {
    const auto next = std::ranges::find_if(branches, [&](auto id) { return !tried.contains(id); });
    if (next == branches.end()) break;
    const Dice::BranchId branch = *next;
    tried.insert(branch);
    pruned.insert(branch);
    Trial smaller(seed, pruned, device, precision);
    if (std::optional<Failure> again = smaller.run(); again && again->stage == failure->stage) {
      failure = std::move(again);
      branches = smaller.dice().branches();
    } else {
      pruned.erase(branch);
    }
  }
  return failure->report;
}

}  // namespace cellwise::testing
