#include "passes/compose/fuse.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/compose/inline_cell.hpp"
#include "passes/normalize/lower_reads.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// Simple instructions that run in the time that one number takes to go to memory and back.
constexpr double kTripCost = 32;
/// The most code that the copies of a producer may come to.
constexpr std::int64_t kMaxInlinedSize = 4000;

double cells_of(const FusedKernel& kernel) {
  return 1.0 * kernel.assumed.typical_extent(0) * kernel.assumed.typical_extent(1) *
         kernel.assumed.typical_extent(2);
}

int is_joined(const Inst& inst, const FusionEdge& edge) {
  return inst.op == Op::Read && inst.parameter() == edge.parameter ? 1 : 0;
}

/// Leaves an array's parameter with the same uniforms, and no buffer.
void keep_only_extents(Parameter& array) { array = {array.name, {Storage::Int32, array.rank}}; }

auto count_arrays(const Function& cell) {
  return std::ranges::count_if(cell.parameters, [](const auto& each) { return each.rank > 0; });
}

class Fuser final : public Rewriter {
 public:
  explicit Fuser(const FusionEdge& edge)
      : Rewriter(edge.consumer.cell),
        edge_(edge),
        producer_(edge.producer.cell),
        joined_(source().parameters[edge.parameter]),
        first_parameter_(static_cast<int>(source().parameters.size())) {
    std::vector<Parameter>& parameters = function().parameters;
    keep_only_extents(parameters[edge.parameter]);
    parameters.insert(parameters.end(), producer_.parameters.begin(), producer_.parameters.end());
    parameters.push_back({"grid", {Storage::Int32, 3}});
  }

 private:
  Value rewrite(Value old) override {
    const Inst& read = source()[old];
    if (read.op != Op::Read || read.parameter() != edge_.parameter) return copy(old);
    const Place place = locate(*this, read, joined_);
    const std::vector<Value> cell = coordinates(place);
    const std::vector<Value> results = inline_cell(*this, producer_, [&](Inst inst) {
      if (inst.op == Op::Cell) return cell[inst.axis()];
      if (inst.op == Op::Uniform) return producer_uniform(inst);
      inst.edit<attr::Element>().parameter += first_parameter_;
      return append(std::move(inst));
    });
    int result = read.component();
    for (int i = 0; i < edge_.output; ++i) result += producer_.outputs[i].components;
    return select(place.inside, expr(results[result]), 0);
  }

  Value producer_size(int axis) {
    return scalar(static_cast<int>(function().parameters.size()) - 1, axis);
  }

  Value producer_uniform(const Inst& inst) {
    if (inst.slot() < slot::kSeed) {
      return inst.slot() >= slot::kBegin && inst.slot() < slot::kEnd
                 ? integer(0)
                 : producer_size(inst.slot() % 3);
    }
    const int shift = slot::count(source()) - slot::kFirstParameter;
    return uniform(inst.slot() == slot::kZero ? inst.slot() : inst.slot() + shift, inst.type);
  }

  /// The producer's x, y and z. The inner axes that a reshaping left alone need no division.
  std::vector<Value> coordinates(const Place& place) {
    const Uniforms& grid = edge_.producer.assumed.typical;
    const int* extents =
        &edge_.consumer.assumed.typical[slot::of_parameter(source(), edge_.parameter)];
    std::vector<Value> cell;
    Expr rest = place.position;
    if (joined_.boundary != Boundary::Flat) {
      int outer = joined_.rank;
      while (outer > 0 && cell.size() < 3 && extents[outer - 1] == grid[cell.size()]) {
        cell.push_back(place.indices[--outer]);
      }
      rest = expr(integer(0));
      for (int axis = 0; axis < outer; ++axis) {
        rest = rest * extent(edge_.parameter, axis) + place.indices[axis];
      }
    }
    for (auto axis = static_cast<int>(cell.size()); axis < 3; ++axis) {
      const bool is_outermost =
          std::all_of(&grid[axis + 1], &grid[3], [](int n) { return n == 1; });
      cell.push_back(is_outermost ? rest : rest.apply(Op::URem, producer_size(axis)));
      rest = is_outermost ? rest.like(0) : rest.apply(Op::UDiv, producer_size(axis));
    }
    return cell;
  }

  const FusionEdge& edge_;
  const Function& producer_;
  const Parameter& joined_;
  int first_parameter_;
};

}  // namespace

bool can_fuse(const FusionEdge& edge, const Target& target) {
  const auto& [producer, output, consumer, parameter] = edge;
  const auto arrays = count_arrays(producer.cell) + count_arrays(consumer.cell) - 1 +
                      std::ssize(consumer.cell.outputs);
  int sites = 0;
  walk(consumer.cell, [&](Value, const Inst& inst) { sites += is_joined(inst, edge); });
  return producer.cell.math == consumer.cell.math && arrays < target.max_buffers &&
         Element(producer.cell.outputs[output]) == consumer.cell.parameters[parameter].element &&
         sites * code_size(producer.cell, producer.cell.body) <= kMaxInlinedSize;
}

bool repeats_little(const FusionEdge& edge) {
  const auto& [producer, output, consumer, parameter] = edge;
  const int components = producer.cell.outputs[output].components;
  const double reads = running_cost(consumer.cell, consumer.cell.body,
                                    typical_ranges(consumer.cell, consumer.assumed),
                                    [&](const Inst& inst) { return is_joined(inst, edge); });
  const double repeats = reads * cells_of(consumer) / components / cells_of(producer);
  const auto cost = static_cast<double>(code_size(producer.cell, producer.cell.body));
  return (repeats - 1) * cost <= kTripCost * components;
}

Function fuse(const FusionEdge& edge) { return Fuser(edge).run(); }

Function merge_arrays(const Function& cell, int kept, int dropped) {
  const int first = slot::of_parameter(cell, dropped);
  const Interval extents{first, first + cell.parameters[dropped].rank - 1};
  Function merged = cell;
  keep_only_extents(merged.parameters[dropped]);
  for (Inst& inst : merged.insts) {
    if (inst.op == Op::Read && inst.parameter() == dropped) {
      inst.edit<attr::Element>().parameter = kept;
    } else if (inst.op == Op::Uniform && extents.contains(inst.slot())) {
      inst.edit<attr::Slot>().index += slot::of_parameter(cell, kept) - first;
    }
  }
  return merged;
}

}  // namespace cellwise::passes
