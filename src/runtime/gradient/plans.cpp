#include "runtime/gradient/plans.hpp"

#include <algorithm>
#include <ranges>

#include "ir/text/printer.hpp"
#include "passes/gradient/table.hpp"
#include "passes/prepare/cap_loops.hpp"
#include "passes/prepare/check_reads.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {
namespace {

namespace gradient = passes::gradient;

/// After so many plans, a kernel whose sizes keep changing gets one that serves many.
constexpr std::size_t kMostExactPlans = 8;

AnyKernel kernel_for(const gradient::Launch& launch) {
  return built_kernel(ir::print(launch.cell), [&] { return launch.cell; });
}

ir::Uniforms open_words(const Call& call, const ir::Function& open,
                        const gradient::Opening& opening) {
  ir::Uniforms words = call.dense_words(open, opening.own);
  std::fill_n(words.begin() + ir::slot::kSize, 3, 1);
  std::fill_n(words.begin() + ir::slot::kEnd, 3, 1);
  const auto at = [&](int parameter) {
    return words.begin() + ir::slot::of_parameter(open, parameter);
  };
  const Shape& grid = call.grid();
  const std::optional<Region> region = call.partial_region();
  for (int axis = 0; axis < opening.rank; ++axis) {
    const int outer = grid.rank() - 1 - axis;
    *at(opening.extent(axis)) = outer < 0 ? 1 : static_cast<std::int32_t>(grid[outer]);
    if (!region) continue;
    *at(opening.region_begin(axis)) = static_cast<std::int32_t>(region->offset[outer]);
    *at(opening.region_end(axis)) =
        static_cast<std::int32_t>(region->offset[outer] + region->shape[outer]);
  }
  for (int i = 0; region && i < std::ssize(open.outputs); ++i) {
    std::ranges::transform(call.targets()[i]->shape(), at(opening.earlier_contents(i)),
                           [](std::int64_t extent) { return static_cast<std::int32_t>(extent); });
  }
  return words;
}

/// Enough for the scores of attention over 16,384 rows, where an array of doubles can be that long.
double most_stored_on(const DeviceState& device) {
  const auto doubles = static_cast<double>(device.backend().description().max_buffer_bytes) / 8;
  return std::clamp<double>(doubles, 1 << 26, 1 << 29);
}

/// A range that many later values will lie in too, and whose products and sums stay provably small.
ir::Interval widened(ir::Interval seen) {
  if (seen.is_point()) return seen;
  for (const std::int64_t bound : {1 << 15, 1 << 30}) {
    const ir::Interval wide{seen.low < 0 ? -bound : std::min<std::int64_t>(seen.low, 1), bound};
    if (wide.contains(seen)) return wide;
  }
  return seen.low > 0 ? ir::Interval{.low = 1} : ir::Interval{};
}

}  // namespace

PreparedPlan::PreparedPlan(Plan plan) : Plan(std::move(plan)) {
  std::ranges::transform(stages, std::back_inserter(stage_kernels), kernel_for);
  std::ranges::transform(launches, std::back_inserter(kernels), kernel_for);
  if (last_stage) last_stage_kernel = kernel_for(*last_stage);
}

gradient::Opening DerivativePlans::opening_of(const Call& call) {
  return {static_cast<int>(call.type().arguments.size()), std::max(call.grid().rank(), 1),
          call.partial_region().has_value()};
}

PlannedCall DerivativePlans::for_call(const Call& call, Derivation::Mode mode,
                                      const std::vector<int>& varied) {
  Program& program = call.program();
  std::call_once(program.has_derivatives,
                 [&] { program.derivatives = std::make_shared<DerivativePlans>(); });
  const Options options = call.placed_kernel().options();
  Kind kind{call.type().arguments,
            opening_of(call).rank,
            opening_of(call).has_region,
            options.math,
            options.checked,
            call.device().target().draws(),
            most_stored_on(call.device()),
            options.loop_cap,
            mode,
            varied};
  // Each launch is fitted to the arrays that it is really given.
  for (ArgumentType& each : kind.types) each.passed.addressing = ir::Parameter::Addressing::Dense;

  const std::scoped_lock lock(program.derivatives->mutex_);
  Family& family = program.derivatives->family_for(call, std::move(kind));
  ir::Uniforms words = open_words(call, family.open, family.opening);
  return {family.find_or_make(words), std::move(words)};
}

DerivativePlans::Family& DerivativePlans::family_for(const Call& call, Kind kind) {
  const auto known = std::ranges::find(families_, kind, &Family::kind);
  if (known != families_.end()) return *known;
  const ir::Function cell = call.dense_cell(/*keeps_axes=*/true);
  const gradient::Opening opening = opening_of(call);
  return families_.emplace_back(
      Family{std::move(kind), opening, gradient::open_cell(cell, opening)});
}

gradient::Ranges DerivativePlans::Family::over_grid(const gradient::Ranges& ranges) const {
  gradient::Extents grid;
  for (int axis = opening.rank - 1; axis >= 0; --axis)
    grid.push_back(ir::slot::of_parameter(open, opening.extent(axis)));
  return gradient::Table::over(ranges, grid, ir::slot::of_parameter(open, opening.coordinate(0)))
      .ranges;
}

gradient::Ranges DerivativePlans::Family::seen_with(const ir::Uniforms& words) const {
  gradient::Ranges seen = passes::Assumptions::exactly(open, words).ranges;
  const auto has_these_extents = [&](const Entry& entry) {
    for (int i = 0; i < std::ssize(open.parameters); ++i) {
      const bool is_of_grid = i >= opening.extent(0) && i < opening.extent(opening.rank);
      const auto first = seen.begin() + ir::slot::of_parameter(open, i);
      const auto end = first + (is_of_grid ? 1 : open.parameters[i].rank);
      if (!std::equal(first, end, entry.seen.begin() + (first - seen.begin()))) return false;
    }
    return true;
  };
  auto like = std::find_if(entries.rbegin(), entries.rend(), has_these_extents);
  if (like == entries.rend() && entries.size() >= kMostExactPlans) like = entries.rbegin();
  if (like != entries.rend()) std::ranges::transform(seen, like->seen, seen.begin(), ir::hull);
  return seen;
}

std::shared_ptr<const PreparedPlan> DerivativePlans::Family::find_or_make(
    const ir::Uniforms& words) {
  std::optional<passes::NumberPlan> planned;
  const auto numbers = [&]() -> const passes::NumberPlan& {
    if (!planned)
      planned = passes::plan_numbers_within(
          open, over_grid(passes::Assumptions::exactly(open, words).ranges));
    return *planned;
  };
  const auto holds = [](ir::Interval range, std::int32_t word) { return range.contains(word); };
  const auto are_equal = [&](std::pair<int, int> slots) {
    return words[slots.first] == words[slots.second];
  };
  for (const Entry& each : entries) {
    if (std::ranges::equal(each.ranges, words, holds) &&
        std::ranges::all_of(each.plan->equal_slots, are_equal) &&
        (each.numbers_serve_all || each.numbers == numbers()))
      return each.plan;
  }

  Entry entry{.seen = seen_with(words), .numbers = numbers()};
  std::ranges::transform(entry.seen, std::back_inserter(entry.ranges), widened);
  entry.numbers_serve_all = entry.ranges == passes::Assumptions::exactly(open, words).ranges ||
                            passes::plan_serves(open, entry.numbers, over_grid(entry.ranges));
  gradient::Request request{
      passes::resolve_numbers(open, entry.numbers), opening,       entry.ranges,    words,
      std::vector<bool>(open.parameters.size()),    kind.is_drawn, kind.most_stored};
  for (const int each : kind.varied) request.is_varied[each] = true;
  if (kind.checked) request.cell = passes::check_reads(request.cell);
  if (kind.loop_cap) request.cell = passes::cap_loops(request.cell, *kind.loop_cap);
  entry.plan = std::make_shared<const PreparedPlan>(kind.mode == Derivation::Mode::Forward
                                                        ? gradient::plan_forward(request)
                                                        : gradient::plan_reverse(request));
  return entries.emplace_back(std::move(entry)).plan;
}

}  // namespace cellwise::runtime
