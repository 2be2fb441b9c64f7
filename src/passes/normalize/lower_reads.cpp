#include "passes/normalize/lower_reads.hpp"

#include <map>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// The first case is spelt out so that split_border can see where it always holds.
Expr wrap(Expr index, Expr extent) {
  const Expr negative = index < 0;
  const Expr folded = select(negative, ~index, index).in_domain(Op::URem, extent);
  return select(index.apply(Op::ULt, extent), index, select(negative, extent - 1 - folded, folded));
}

}  // namespace

Place locate(Rewriter& to, const Inst& read, const Parameter& array) {
  Place place{to.expr(to.integer(0)), to.expr(to.boolean(true))};
  Expr length = to.expr(to.integer(1));
  for (int axis = 0; axis < array.rank; ++axis) length = length * to.extent(read.parameter(), axis);

  const auto indices = static_cast<int>(read.operands.size());
  for (int i = 0; i < indices; ++i) {
    const int axis = array.rank - indices + i;
    const Expr extent = to.expr(axis >= 0 ? to.extent(read.parameter(), axis) : to.integer(1));
    Expr index = to.operand(read, i);
    switch (array.boundary) {
      case Boundary::Zero: place.inside = place.inside & index.apply(Op::ULt, extent); break;
      case Boundary::Clamp: index = min(max(index, 0), extent - 1); break;
      case Boundary::Wrap: index = wrap(index, extent); break;
      case Boundary::Flat: break;
    }
    place.indices.push_back(index);
    place.position = place.position * extent + index;
  }
  if (array.boundary == Boundary::Flat) place.inside = place.position.apply(Op::ULt, length);
  return place;
}

Function lower_reads(const Function& function) {
  std::map<int, int> buffers;
  return rewrite_each(function, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Read) return std::nullopt;
    const Parameter& array = function.parameters[inst.parameter()];
    const auto [entry, is_new] = buffers.try_emplace(inst.parameter());
    if (is_new)
      entry->second = to.buffer({.index = inst.parameter(), .storage = array.element.storage});
    const Place place = locate(to, inst, array);
    return to.load(entry->second, place.position * array.element.components + inst.component(),
                   place.inside);
  });
}

}  // namespace cellwise::passes
