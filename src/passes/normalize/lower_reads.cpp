#include "passes/normalize/lower_reads.hpp"

#include <map>
#include <utility>

#include "passes/prepare/encode_accumulators.hpp"

#include "ir/interval.hpp"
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

/// The integer of 64 bits of which an index is the nearest Int, or an empty value.
Value before_saturation(const Function& function, Value index) {
  if (function[index].op != Op::Narrow) return {};
  Value value = function[index].operands[0];
  for (const auto& [op, bound] :
       {std::pair(Op::Min, Interval{}.high), std::pair(Op::Max, Interval{}.low)}) {
    const Inst& step = function[value];
    if (step.op != op) return {};
    const Inst& limit = function[step.operands[1]];
    if (limit.op != Op::Constant || limit.bits() != bound) return {};
    value = step.operands[0];
  }
  return value;
}

/// An index that passes this test needs no saturation, and so loses it.
Expr is_within(Expr& index, Expr extent) {
  const Function& function = index.builder().function();
  const Value wide = before_saturation(function, index);
  if (!wide) return index.apply(Op::ULt, extent);
  if (function[wide].op == Op::UExtend) {
    index = index.like(function[wide].operands[0]);
    return index.apply(Op::ULt, extent);
  }
  index = index.like(wide).apply(Op::Narrow);
  return index.like(wide).apply(Op::ULt, extent.apply(Op::Extend));
}

}  // namespace

Place locate(Rewriter& to, const Inst& read, const Parameter& array) {
  Place place{to.expr(to.integer(0)), to.expr(to.boolean(true))};
  Expr length = to.expr(to.integer(1));
  for (int axis = 0; axis < array.rank; ++axis) length = length * to.extent(read.parameter(), axis);

  const auto indices = static_cast<int>(indices_of(read).size());
  for (int i = 0; i < indices; ++i) {
    const int axis = array.rank - indices + i;
    const Expr extent = to.expr(axis >= 0 ? to.extent(read.parameter(), axis) : to.integer(1));
    Expr index = to.operand(read, i);
    switch (array.boundary) {
      case Boundary::Zero: place.inside = place.inside & is_within(index, extent); break;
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

namespace {

class ReadLowerer final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (!is_array_access(inst.op)) return copy(old);
    const Parameter& array = source().parameters[inst.parameter()];
    const int id = buffer_of(inst.parameter());
    const Place place = locate(*this, inst, array);
    const Expr address = (array.is_view() ? in_view(inst.parameter(), place)
                                          : in_dense_array(inst.parameter(), place)) +
                         inst.component();
    if (inst.op != Op::Write) return load(id, address, place.inside);

    const Value number = mapped(inst.operands.back());
    if (array.is_accumulator()) {
      if_then(place.inside, [&] { atomic(id, join_of(array.role), address, number); });
    } else {
      store(id, address, number, place.inside);
    }
    return {};
  }

  int buffer_of(int parameter) {
    const Parameter& array = source().parameters[parameter];
    const auto [entry, is_new] = buffers_.try_emplace(parameter);
    if (!is_new) return entry->second;
    const Storage storage = array.element.storage;
    return entry->second = array.is_written()
                               ? buffer({Buffer::Role::Output, source().output_of(parameter),
                                         array.is_accumulator() ? words_for(storage) : storage})
                               : buffer({Buffer::Role::Input, parameter, storage});
  }

  Expr in_dense_array(int parameter, const Place& place) {
    const Parameter& array = source().parameters[parameter];
    if (!array.is_written() || !source().has_long_outputs) {
      return place.position * array.element.components;
    }
    Expr position = expr(constant(kInt64, 0));
    for (int axis = 0; axis < array.rank; ++axis) {
      position = position * widened(extent(parameter, axis), kInt64) +
                 widened(place.indices[axis], kInt64);
    }
    return position * array.element.components;
  }

  Expr in_view(int parameter, const Place& place) {
    const Parameter& view = source().parameters[parameter];
    const bool has_all_indices = std::ssize(place.indices) == view.rank;
    if (view.boundary != Boundary::Flat || (has_all_indices && view.rank == 1)) {
      return along_strides(parameter, place.indices);
    }

    // A flat index that leaves its row goes on in the next, wherever that lies.
    Exprs indices(view.rank, place.position);
    for (int axis = view.rank - 1; axis > 0; --axis) {
      indices[axis - 1] = indices[axis].apply(Op::UDiv, extent(parameter, axis));
      indices[axis] = indices[axis].apply(Op::URem, extent(parameter, axis));
    }
    if (!has_all_indices) return along_strides(parameter, indices);
    Expr stays = expr(boolean(true));
    for (int axis = 0; axis < view.rank; ++axis) {
      stays = stays & place.indices[axis].apply(Op::ULt, extent(parameter, axis));
    }
    return select(stays, along_strides(parameter, place.indices),
                  along_strides(parameter, indices));
  }

  Expr along_strides(int parameter, const Exprs& indices) {
    Expr address = expr(offset(parameter));
    for (int axis = 0; const Expr index : indices) {
      address = address + expr(widened(index, address.type())) * stride(parameter, axis++);
    }
    return address;
  }

  std::map<int, int> buffers_;
};

}  // namespace

Function lower_reads(const Function& function) { return ReadLowerer(function).run(); }

}  // namespace cellwise::passes
