#include "passes/stages/cut.hpp"

#include <fmt/core.h>
#include <ranges>
#include <set>

#include "ir/rewriter.hpp"
#include "ir/verifier.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/simplify/simplify.hpp"
#include "passes/stages/dependence.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// A device that draws may round the floats that it stores, but never integers.
Storage stored_as(Type type, const Target& target) {
  return type == kBool || target.draws() ? Storage::Int32 : storage_of(type);
}

/// Copies what comes before a cut, and runs each construct around it once.
class ProducerBuilder final : public Rewriter {
 public:
  ProducerBuilder(const Cut& cut, const Assumptions& assumed, const Target& target)
      : Rewriter(*cut.cell),
        cut_(cut),
        assumed_(assumed),
        target_(target),
        whole_grid_(slot::count(source())),
        last_(std::ranges::max(cut.results)) {
    function().outputs.clear();
    function().fault_sites.clear();
    for (const char* name : {"whole_size", "whole_begin", "whole_end"}) {
      function().parameters.push_back({name, {Storage::Int32, 3}});
    }
  }

  /// Whether it computes results that the whole might not have come to.
  bool speculates = false;

 private:
  Value coordinate(const auto& is_wanted) {
    const auto found = std::ranges::find_if(cut_.axes, is_wanted);
    return found == cut_.axes.end() ? integer(0)
                                    : cell(static_cast<int>(found - cut_.axes.begin()));
  }

  bool holds_cut(const Block& block) const {
    bool found = false;
    walk(source(), block, [&](Value value, const Inst&) { found = found || value == last_; });
    return found;
  }

  /// Whether the construct runs its body for each of the stage's cells, of which there is at
  /// least 1.
  bool runs_as_often(const Inst& construct) const {
    if (construct.op != Op::For || breaks(source(), construct)) return false;
    const Inst& count = source()[construct.operands[0]];
    if (count.op == Op::Uniform) return assumed_.ranges[count.slot()].low >= 1;
    return count.op == Op::Constant && count.bits() >= 1;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    const bool is_around_cut = holds_cut(inst.body) || holds_cut(inst.otherwise);
    if (is_done_ || inst.op == Op::Fault) return {};
    if (inst.op == Op::BreakIf && kept_constructs_ == 0) return {};
    if (is_around_cut || std::ranges::count(cut_.axes, old, &StageAxis::index) > 0) {
      const Value index = coordinate([&](const StageAxis& axis) { return axis.index == old; });
      speculates = speculates || !runs_as_often(inst);
      map(old, index);
      rewrite_block(holds_cut(inst.body) ? inst.body : inst.otherwise);
      return index;
    }
    if (inst.op == Op::Cell) {
      return expr(coordinate([&](const StageAxis& axis) { return axis.of_grid == inst.axis(); })) +
             uniform(whole_grid_ + slot::kBegin + inst.axis());
    }
    if (inst.op == Op::Uniform && inst.slot() < slot::kSeed)
      return uniform(whole_grid_ + inst.slot());
    ++kept_constructs_;
    map(old, copy(old));
    --kept_constructs_;
    if (old == last_) yield_results();
    return mapped(old);
  }

  void yield_results() {
    std::vector<Value> stored;
    for (const Value result : cut_.results) {
      const Expr value = expr(mapped(result));
      const Storage storage = stored_as(value.type(), target_);
      function().outputs.push_back({storage});
      stored.push_back(value.type() == kBool              ? select(value, expr(integer(1)), 0)
                       : value.type() == type_of(storage) ? value
                                                          : value.apply(Op::Bitcast));
    }
    yield(std::move(stored));
    is_done_ = true;
  }

  const Cut& cut_;
  const Assumptions& assumed_;
  const Target& target_;
  /// The first slot of the whole's grid.
  int whole_grid_;
  Value last_;
  int kept_constructs_ = 0;
  bool is_done_ = false;
};

class ConsumerBuilder final : public Rewriter {
 public:
  ConsumerBuilder(const Cut& cut, const Target& target) : Rewriter(*cut.cell), cut_(cut) {
    for (const Value result : cut.results) {
      function().parameters.push_back({fmt::format("stage{}", function().parameters.size()),
                                       {stored_as(source()[result].type, target)},
                                       std::max(static_cast<int>(cut.axes.size()), 1)});
    }
  }

 private:
  Value rewrite(Value old) override {
    const auto found = std::ranges::find(cut_.results, old);
    if (found == cut_.results.end()) return copy(old);
    std::vector<Value> indices;
    for (const StageAxis& axis : std::views::reverse(cut_.axes)) {
      indices.push_back(axis.index
                            ? mapped(axis.index)
                            : expr(cell(axis.of_grid)) - uniform(slot::kBegin + axis.of_grid));
    }
    if (indices.empty()) indices.push_back(integer(0));
    const auto parameter = std::ssize(source().parameters) + (found - cut_.results.begin());
    const Expr stored = expr(read(static_cast<int>(parameter), std::move(indices)));
    const Type wanted = source()[old].type;
    return wanted == kBool           ? stored.apply(Op::Ne, 0)
           : wanted == stored.type() ? stored
                                     : stored.apply(Op::Bitcast);
  }

  const Cut& cut_;
};

bool ends_soon(const Function& cell) {
  const auto dependences = analyze_dependence(cell);
  bool ends = dependences.has_value();
  walk(cell, [&](Value, const Inst& inst) {
    ends = ends && inst.op != Op::Loop && inst.op != Op::Call &&
           (inst.op != Op::For || !(*dependences)[inst.operands[0]].on_data);
  });
  return ends;
}

}  // namespace

std::array<Interval, 3> Cut::extents(const std::vector<Interval>& ranges) const {
  const ValueMap<Interval> values = analyze_ranges(*cell, {ranges});
  bool is_fixed = true;
  for (int index = 0; index < std::ssize(ranges); ++index) {
    is_fixed = is_fixed && (ranges[index].is_point() || !slot::is_whole(*cell, index));
  }
  constexpr Interval kExtents{.low = 1};
  std::array<Interval, 3> result{Interval::point(1), Interval::point(1), Interval::point(1)};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (const int axis = axes[i].of_grid; axis >= 0) {
      result[i] = intersection(ranges[slot::kEnd + axis] - ranges[slot::kBegin + axis], kExtents);
    } else {
      const std::int64_t most =
          std::clamp(wrapped(values[axes[i].index]).high + 1, kExtents.low, kExtents.high);
      result[i] = {is_fixed ? most : 1, most};
    }
  }
  return result;
}

Extent3 Cut::extents(const Uniforms& uniforms) const {
  const auto [x, y, z] = extents(Assumptions::exactly(*cell, uniforms).ranges);
  return {static_cast<int>(x.high), static_cast<int>(y.high), static_cast<int>(z.high)};
}

std::optional<Half> producer_of(const Cut& cut, const Assumptions& assumed, const Target& target) {
  ProducerBuilder builder(cut, assumed, target);
  Half half{builder.run(),
            {producer_words(assumed.ranges, cut.extents(assumed.ranges), Interval::point(0)),
             producer_words(assumed.typical, cut.extents(assumed.typical), 0)}};
  verify(half.cell, "producer_of");
  half.cell = simplify(half.cell, half.assumed);
  if (builder.speculates && !ends_soon(half.cell)) return std::nullopt;
  return half;
}

Half consumer_of(Cut& cut, const Assumptions& assumed, const Target& target) {
  for (;;) {
    Half half{ConsumerBuilder(cut, target).run(), assumed};
    add_result_words(cut, cut.extents(assumed.ranges), half.assumed.ranges);
    add_result_words(cut, cut.extents(assumed.typical), half.assumed.typical);
    verify(half.cell, "consumer_of");
    half.cell = simplify(half.cell, half.assumed);

    std::set<Value> needed;
    walk(half.cell, [&](Value, const Inst& inst) {
      const auto result =
          inst.op == Op::Read ? inst.parameter() - std::ssize(cut.cell->parameters) : -1;
      if (result >= 0) needed.insert(cut.results[result]);
    });
    if (needed.size() == cut.results.size()) return half;
    cut.results.assign(needed.begin(), needed.end());
  }
}

int Cut::bytes_of_result() const {
  const auto is_long = [&](Value result) { return (*cell)[result].type.width() == 64; };
  return std::ranges::any_of(results, is_long) ? 8 : 4;
}

}  // namespace cellwise::passes
