#include "runtime/variants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "ir/limits.hpp"
#include "ir/verifier.hpp"
#include "passes/prepare/cap_loops.hpp"
#include "passes/prepare/check_reads.hpp"

namespace cellwise::runtime {
namespace {

using Words = std::span<const std::int32_t>;

constexpr std::size_t kMaxHistories = 32;
constexpr std::size_t kMaxVariants = 64;
/// When to compile a variant that is specialised for one set of extents. The calls with those
/// extents must have done this many operations, so that compiling pays. There must also have been
/// this many calls for the first specialisation, twice as many for the second, and so on, so that a
/// program with many sizes does not keep compiling.
constexpr double kWorkToSpecialize = 1 << 24;
constexpr int kCallsToSpecialize = 3;

bool agree(Words a, Words b, const std::vector<int>& slots) {
  for (const int slot : slots) {
    if (a[slot] != b[slot]) return false;
  }
  return true;
}

/// Whether one grid is a sliver along an axis where the other is not. A CPU's schedule for either
/// then suits the other so badly that work alone, without many calls, earns a variant.
bool differs_in_shape(Words a, Words b) {
  constexpr int kSliver = 4;
  constexpr int kWide = 32;
  for (int slot = ir::slot::kSize; slot < ir::slot::kSize + 3; ++slot) {
    if (std::min(a[slot], b[slot]) < kSliver && std::max(a[slot], b[slot]) >= kWide) return true;
  }
  return false;
}

bool admits(const Ranges& ranges, Words uniforms) {
  return std::ranges::equal(ranges, uniforms,
                            [](ir::Interval range, auto word) { return range.contains(word); });
}

void check_local_arrays(const ir::Function& cell, const std::string& kernel) {
  std::int64_t numbers = 0;
  for (const ir::Variable& variable : cell.variables) numbers += variable.length;
  if (numbers <= ir::kMaxLocalNumbers) return;
  throw CompileError(fmt::format(
      "the local arrays of kernel '{}' hold {} numbers in all, and the limit is {}; each call of a "
      "helper has arrays of its own, so call it in a loop, or pass large tables as arguments",
      kernel, numbers, ir::kMaxLocalNumbers));
}

std::vector<WrittenParameter> written_parameters(const ir::Function& cell, MathMode mode) {
  std::vector<WrittenParameter> written;
  for (int index = 0; const ir::Parameter& each : cell.parameters) {
    if (each.is_written()) written.push_back({index, each.role, passes::encoding_of(each, mode)});
    ++index;
  }
  return written;
}

ir::Function with_options(ir::Function cell, const Options& options) {
  cell.math = options.math;
  cell.stoppable = options.stop.stop_possible();
  return cell.writes_parameters() ? passes::encode_accumulators(cell) : std::move(cell);
}

auto fixed_slots(const Ranges& ranges) {
  return std::ranges::count_if(ranges, &ir::Interval::is_point);
}

}  // namespace

Variants::Variants(Program& program, DeviceState& device, ir::Function cell, const Options& options)
    : program_(program),
      device_(device),
      written_(written_parameters(cell, options.math)),
      cell_(with_options(std::move(cell), options)),
      options_(options),
      has_loop_(passes::has_loops(cell_)),
      generalizer_(cell_) {
  check_local_arrays(cell_, program.name());
  options_.on_tuning = nullptr;  // It might hold an array, and so the device that holds this.
  if (options.loop_cap && *options.loop_cap < 1) {
    throw ArgumentError(fmt::format("loop_cap must be at least 1, not {}", *options.loop_cap));
  }
}

bool Variants::serves(const Options& options) const {
  return options.math == options_.math && options.checked == options_.checked &&
         options.loop_cap == options_.loop_cap && options.schedule == options_.schedule &&
         options.tune == options_.tune && options.stop.stop_possible() == cell_.stoppable;
}

std::shared_ptr<const Variant> Variants::choose(const backends::Launch& launch,
                                                const Options& options) {
  std::unique_lock lock(mutex_);
  History* history = &history_of(launch.uniforms);
  if (!history->variant || !agree(history->last, launch.uniforms, generalizer_.whole_slots())) {
    const auto found = find_or_generalize(launch, options, lock);
    history = &history_of(launch.uniforms);
    // A scalar that leaves its range must not cost these extents their own variant for good.
    if (std::exchange(history->variant, found) != found) history->specialized = false;
    history->last.assign(launch.uniforms.begin(), launch.uniforms.end());
    include(history->seen, history->last);
  }
  if (history->specialized || cell_.scheduled) return history->variant;
  history->work += estimate_work(launch.uniforms);
  const int turn = specializations_ + 1;
  const bool has_earned =
      (++history->calls >= kCallsToSpecialize * turn && history->work >= kWorkToSpecialize) ||
      (history->work >= kWorkToSpecialize * turn && device_.target().has_vectors() &&
       differs_in_shape(history->variant->typical, launch.uniforms));
  return has_earned && !is_compiling_ ? specialize(*history, launch, options, lock)
                                      : history->variant;
}

Variants::History& Variants::history_of(Words uniforms) {
  const auto found = std::find_if(histories_.rbegin(), histories_.rend(), [&](const History& each) {
    return agree(each.last, uniforms, generalizer_.extent_slots());
  });
  if (found != histories_.rend()) {
    std::rotate(histories_.rbegin(), found, std::next(found));
    return histories_.back();
  }
  if (histories_.size() == kMaxHistories) histories_.erase(histories_.begin());
  return histories_.emplace_back(History{.last = {uniforms.begin(), uniforms.end()}});
}

std::shared_ptr<const Variant> Variants::find_or_generalize(const backends::Launch& launch,
                                                            const Options& options, Lock& lock) {
  std::optional<passes::NumberPlan> planned;
  const auto plan = [&]() -> const passes::NumberPlan& {
    if (!planned) {
      planned = passes::plan_numbers(cell_, {launch.uniforms.begin(), launch.uniforms.end()});
    }
    return *planned;
  };
  const Ranges* admitting = nullptr;
  // What another thread is compiling may serve this call too.
  for (;; compiled_.wait(lock)) {
    std::shared_ptr<const Variant> best;
    admitting = nullptr;
    for (const auto& variant : variants_) {
      if (!admits(variant->ranges, launch.uniforms)) continue;
      admitting = &variant->ranges;
      if (best && fixed_slots(variant->ranges) <= fixed_slots(best->ranges)) continue;
      if (variant->plan_serves_all || variant->plan == plan()) best = variant;
    }
    if (best) return best;
    if (!is_compiling_) break;
  }
  if (admitting != nullptr) return add(*admitting, plan(), launch, options, lock);

  // A compilation that fails is no reason to be more general.
  Generalizer advanced = generalizer_;
  Ranges ranges = advanced.next({launch.uniforms.begin(), launch.uniforms.end()});
  auto added = add(std::move(ranges), plan(), launch, options, lock);
  generalizer_ = std::move(advanced);
  return added;
}

std::shared_ptr<const Variant> Variants::specialize(History& history,
                                                    const backends::Launch& launch,
                                                    const Options& options, Lock& lock) {
  history.specialized = true;
  Ranges ranges = generalizer_.around(history.seen);
  if (fixed_slots(ranges) <= fixed_slots(history.variant->ranges)) return history.variant;
  auto added =
      add(std::move(ranges), passes::plan_numbers(cell_, history.last), launch, options, lock);
  ++specializations_;
  // Other threads may have moved the history meanwhile, or passed it other scalars.
  History& now = history_of(launch.uniforms);
  if (agree(now.last, launch.uniforms, generalizer_.whole_slots())) {
    include(now.seen, now.last);
    now.variant = added;
    now.specialized = true;
  }
  return added;
}

std::shared_ptr<const Variant> Variants::add(Ranges ranges, passes::NumberPlan plan,
                                             const backends::Launch& launch, const Options& options,
                                             Lock& lock) {
  const auto resume = [&] {
    lock.lock();
    is_compiling_ = false;
    compiled_.notify_all();
  };
  is_compiling_ = true;
  lock.unlock();
  std::shared_ptr<const Variant> variant;
  try {
    variant = build(std::move(ranges), std::move(plan), launch, options);
  } catch (...) {
    resume();
    throw;
  }
  resume();
  if (variants_.size() == kMaxVariants) {
    variants_.erase(std::ranges::max_element(
        variants_, {}, [](const auto& each) { return fixed_slots(each->ranges); }));
  }
  return variants_.emplace_back(std::move(variant));
}

std::shared_ptr<const Variant> Variants::build(Ranges ranges, passes::NumberPlan plan,
                                               const backends::Launch& launch,
                                               const Options& options) const {
  auto code = std::make_unique<const StagedCode>(request(ranges, plan, launch.uniforms), device_,
                                                 launch, options);
  ++program_.compilations;
  const bool plan_serves_all = passes::plan_serves(cell_, plan, ranges);
  return std::make_shared<const Variant>(Variant{std::move(ranges),
                                                 std::move(plan),
                                                 plan_serves_all,
                                                 std::move(code),
                                                 {launch.uniforms.begin(), launch.uniforms.end()}});
}

ir::Function Variants::settle(const ir::Function& cell, const passes::NumberPlan& plan) const {
  ir::Function settled = passes::resolve_numbers(cell, plan);
  if (options_.checked) settled = passes::check_reads(settled);
  if (options_.loop_cap) settled = passes::cap_loops(settled, *options_.loop_cap);
  return settled;
}

CompileRequest Variants::request_for(const ir::Uniforms& uniforms) const {
  return request(passes::Assumptions::exactly(cell_, uniforms).ranges,
                 passes::plan_numbers(cell_, uniforms), uniforms);
}

CompileRequest Variants::request(const Ranges& ranges, const passes::NumberPlan& plan,
                                 Words uniforms) const {
  ir::Function cell = settle(cell_, plan);
  ir::verify(cell, "the front end");

  // Seeds and fractions say nothing about the schedule, and would spoil the cache's key.
  ir::Uniforms typical(uniforms.size());
  for (int slot = 0; slot < std::ssize(typical); ++slot) {
    if (ir::slot::is_whole(cell, slot)) typical[slot] = uniforms[slot];
  }
  return {program_.name(),
          std::move(cell),
          {ranges, std::move(typical)},
          options_.schedule,
          &program_.shipped};
}

void Variants::collect(Binaries& binaries) {
  const std::scoped_lock lock(mutex_);
  for (const auto& variant : variants_) variant->code->collect(binaries);
}

/// A loop is taken to run along the longest axis in sight.
double Variants::estimate_work(Words uniforms) const {
  const double cells = ir::count_cells(uniforms);
  if (!has_loop_) return cells;
  std::int32_t longest = 1;
  for (const int slot : generalizer_.extent_slots()) longest = std::max(longest, uniforms[slot]);
  return cells * longest;
}

}  // namespace cellwise::runtime
