#include "passes/matrix/products.hpp"

#include <algorithm>
#include <numeric>

#include "ir/matrix_unit.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/analysis/uneven_loops.hpp"
#include "passes/analysis/variance.hpp"
#include "passes/normalize/expand_half_floats.hpp"

namespace cellwise::passes {
namespace {
namespace products {

using namespace ir;

/// The left factor of an inner product stays in shared memory.
constexpr int kLongestInnerLoop = 256;
/// Fewer rows or iterations would leave most of a tile empty.
constexpr int kLeastSide = 16;

/// What a value is computed from.
enum Source : std::uint8_t {
  kColumn = 1,
  kRow = 2,
  kOuterIteration = 4,
  kInnerIteration = 8,
  /// A variable, or anything else that only the cell's own thread knows.
  kState = 16,
  /// Floats that change with an iteration, from arrays of 16 bits and from other ones.
  kHalves = 32,
  kWideFloats = 64,
};

class Finder {
 public:
  Finder(const Function& function, const Block& block, const Assumptions& assumed, int row_axis)
      : function_(function),
        block_(block),
        found_{.row_axis = row_axis},
        first_row_(assumed.ranges[slot::kBegin + row_axis]),
        ranges_(analyze_ranges(function, assumed)),
        liveness_(analyze_liveness(function)),
        variances_(analyze_variance(function, block)),
        sources_(function) {
    walk(function, block, [&](Value value, const Inst&) { sources_[value] = sources_of(value); });
  }

  std::optional<Products> run() {
    for (const Value loop : loops_to_stage(function_, block_)) {
      if (std::optional<ProductLoop> found = match_loop(loop))
        found_.loops.push_back(std::move(*found));
    }
    const auto multiplies = [](const ProductLoop& each) { return !each.products.empty(); };
    return std::ranges::any_of(found_.loops, multiplies) ? std::optional(found_) : std::nullopt;
  }

 private:
  /// Of the array behind a Read or a Load.
  std::optional<Storage> input_storage(const Inst& inst) const {
    if (inst.op == Op::Read) return function_.parameters[inst.parameter()].element.storage;
    if (inst.op != Op::Load || function_.buffers[inst.buffer()].role != Buffer::Role::Input)
      return std::nullopt;
    return function_.buffers[inst.buffer()].storage;
  }

  unsigned sources_of(Value value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Cell)
      return inst.axis() == 0 ? kColumn : inst.axis() == found_.row_axis ? kRow : 0;
    if (inst.op == Op::For)
      return std::ranges::count(block_, value) > 0 ? kOuterIteration : kInnerIteration;
    const std::optional<Storage> storage = input_storage(inst);
    if (!is_pure(inst.op) && !storage) return kState;
    if (is_same_for_whole_tiles(inst)) return 0;
    unsigned sources = 0;
    for (const Value operand : inst.operands) sources |= sources_[operand];
    if (storage && is_float(*storage) && (sources & (kOuterIteration | kInnerIteration)) != 0)
      sources |= is_half(*storage) ? kHalves : kWideFloats;
    return sources;
  }

  bool is_same_for_whole_tiles(const Inst& inst) {
    if (inst.op != Op::UDiv || first_row_ != Interval::point(0)) return false;
    const Inst& dividend = function_[inst.operands[0]];
    const int divisor = constant_of(function_, inst.operands[1]).value_or(1);
    if (dividend.op != Op::Cell || dividend.axis() != found_.row_axis ||
        divisor % matrix::kTileSide != 0)
      return false;
    found_.row_multiple = std::gcd(found_.row_multiple, divisor);
    return true;
  }

  /// `wanted` has the axes and iterations that it must differ by.
  bool can_stage(Value factor, unsigned wanted) const {
    const unsigned sources = sources_[factor];
    if (function_.math == MathMode::Fast) return (sources & ~(kHalves | kWideFloats)) == wanted;
    return sources == (wanted | kHalves);
  }

  /// `axis` is the one along which its cells lie, unless they are the iterations of `across`.
  Factor factor_of(Value value, Value loop, int axis, Value across = {}) const {
    const auto steps_by_one = [&](const Block& iterations, int along) {
      const Variances moves = analyze_variance(function_, block_, {.iterations_of = iterations});
      return first_load(value) &&
             moves.values[function_[first_load(value)].operands[0]].stride[along] == 1;
    };
    return {value, input_storage(function_[value]).value_or(Storage::Float32),
            !steps_by_one({loop}, kPartAxis) &&
                (across ? steps_by_one({across}, kPartAxis) : lies_along(value, axis))};
  }

  /// A clamp hides the stride. Then x is the likelier axis to lie side by side in memory.
  bool lies_along(Value value, int axis) const {
    if (!first_load(value)) return false;
    const auto stride = variances_.values[function_[first_load(value)].operands[0]].stride[axis];
    return stride.value_or(1) == 1;
  }

  /// Of those that a factor's floats come from, in its loop.
  Value first_load(Value value) const {
    const auto is_loaded = [&](Value each) {
      return (sources_[each] & (kHalves | kWideFloats)) != 0;
    };
    while (function_[value].op != Op::Load) {
      const auto next = std::ranges::find_if(function_[value].operands, is_loaded);
      if (next == function_[value].operands.end()) return {};
      value = *next;
    }
    return value;
  }

  /// The two factors, if all that a loop does to a variable is to add their product.
  std::optional<std::array<Value, 2>> term_of(const Inst& loop, int sum) const {
    Block sets = loop.body;
    std::erase_if(sets, [&](Value each) {
      return function_[each].op != Op::Set || function_[each].variable() != sum;
    });
    if (sets.size() != 1 || function_.variables[sum].type != kFloat32) return std::nullopt;
    const Inst& addition = function_[function_[sets[0]].operands[0]];
    if (addition.op != Op::Add) return std::nullopt;
    for (const int side : {0, 1}) {
      const Inst& earlier = function_[addition.operands[side]];
      const Inst& term = function_[addition.operands[1 - side]];
      if (earlier.op == Op::Get && earlier.variable() == sum && term.op == Op::Mul)
        return std::array{term.operands[0], term.operands[1]};
    }
    return std::nullopt;
  }

  /// The same, with the left factor first.
  std::optional<std::array<Value, 2>> term_of(const Inst& loop, int sum, const auto& is_left,
                                              const auto& is_right) const {
    std::optional<std::array<Value, 2>> term = term_of(loop, sum);
    if (term && !(is_left((*term)[0]) && is_right((*term)[1]))) std::ranges::reverse(*term);
    return term && is_left((*term)[0]) && is_right((*term)[1]) ? term : std::nullopt;
  }

  /// The loops in a body that has only those, arithmetic, loads and variables.
  std::optional<Block> loops_of_plain(const Inst& loop) const {
    Block loops;
    for (const Value value : loop.body) {
      const Inst& inst = function_[value];
      if (inst.op == Op::For) {
        loops.push_back(value);
      } else if (!is_pure(inst.op) && !input_storage(inst) && inst.op != Op::Get &&
                 inst.op != Op::Set) {
        return std::nullopt;
      }
    }
    return loops;
  }

  std::optional<InnerProduct> match_inner(Value loop, Value outer) const {
    const Inst& inst = function_[loop];
    const int count = constant_of(function_, inst.operands[0]).value_or(0);
    const std::optional<Accumulators> sums = find_accumulators(function_, liveness_, loop);
    if (count < kLeastSide || count > kLongestInnerLoop || loops_of_plain(inst) != Block() ||
        !sums || sums->size() != 1)
      return std::nullopt;
    const int sum = sums->begin()->first;
    const auto term = term_of(
        inst, sum, [&](Value each) { return can_stage(each, kRow | kInnerIteration); },
        [&](Value each) { return can_stage(each, kOuterIteration | kInnerIteration); });
    if (!term) return std::nullopt;
    return InnerProduct{
        {sum, factor_of((*term)[0], loop, found_.row_axis), factor_of((*term)[1], loop, 0, outer)},
        loop,
        count};
  }

  bool runs_together(Value loop) const {
    const Value count = function_[loop].operands[0];
    if (ranges_[count].high < kLeastSide) return false;
    return (sources_[count] & (kColumn | kRow | kState)) == 0 ||
           (!function_.scheduled && is_evenable(function_, loop, ranges_));
  }

  std::optional<ProductLoop> match_loop(Value loop) const {
    const Inst& inst = function_[loop];
    const std::optional<Block> inner = loops_of_plain(inst);
    if (!inner || inner->size() > 1 || !runs_together(loop)) return std::nullopt;
    const std::optional<Accumulators> sums = find_accumulators(function_, liveness_, loop);
    ProductLoop found{.loop = loop};
    if (!inner->empty()) found.inner = match_inner(inner->front(), loop);
    if (!sums || sums->empty() || (!inner->empty() && !found.inner)) return std::nullopt;
    if (found.inner && sums->contains(found.inner->sum)) return std::nullopt;

    const auto is_left = [&](Value each) {
      return found.inner ? !variances_.values[each].varies(0)
                         : can_stage(each, kRow | kOuterIteration);
    };
    const auto is_right = [&](Value each) { return can_stage(each, kColumn | kOuterIteration); };
    for (const auto& [sum, join] : *sums) {
      if (found.inner && !variances_.variables[sum].varies(0) &&
          function_.variables[sum].type.width() == 32) {
        found.row_totals[sum] = join;
      } else if (const auto term = term_of(inst, sum, is_left, is_right)) {
        found.products.push_back(
            {sum, factor_of((*term)[0], loop, found_.row_axis), factor_of((*term)[1], loop, 0)});
      } else {
        return std::nullopt;
      }
    }
    return found;
  }

  const Function& function_;
  const Block& block_;
  Products found_;
  Interval first_row_;
  ValueMap<Interval> ranges_;
  Liveness liveness_;
  Variances variances_;
  ValueMap<unsigned> sources_;
};

}  // namespace products
}  // namespace

std::optional<Products> find_products(const ir::Function& function, const ir::Block& block,
                                      const Assumptions& assumed, int row_axis) {
  if (function.writes_parameters() ||
      (!has_half_floats(function) && function.math != MathMode::Fast))
    return std::nullopt;
  return products::Finder(function, block, assumed, row_axis).run();
}

std::optional<Products> find_products(const ir::Function& cell, const Assumptions& assumed) {
  const int longer = assumed.typical_extent(2) > assumed.typical_extent(1) ? 2 : 1;
  for (const int axis : {longer, 3 - longer}) {
    if (assumed.typical_extent(axis) < products::kLeastSide) break;
    if (std::optional<Products> found = find_products(cell, cell.body, assumed, axis)) return found;
  }
  return std::nullopt;
}

}  // namespace cellwise::passes
