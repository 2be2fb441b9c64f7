#include "passes/prepare/adapt_to_call.hpp"

#include <bit>

#include "ir/convert.hpp"
#include "ir/rewriter.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class CallAdapter final : public Rewriter {
 public:
  CallAdapter(const Function& cell, const CallForm& form) : Rewriter(cell), form_(form) {
    function().has_long_outputs = form.has_long_outputs;
    function().owns_accumulators = form.owns_accumulators;
    for (std::size_t i = 0; i < form.arguments.size(); ++i) {
      const Passing& given = form.arguments[i];
      Parameter& parameter = function().parameters[i];
      if (given.rank == 0) continue;
      if (parameter.rank == 0) parameter.element = given.element;
      parameter.rank = given.rank;
      parameter.addressing = given.addressing;
    }
    if (is_folded())
      function().parameters.push_back({"grid", {Storage::Int32, form.grid_rank - 2}});
  }

 private:
  bool is_folded() const { return form_.grid_rank > 3 && !form_.keeps_axes; }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Coordinate) return coordinate_along(inst.get<attr::GridAxis>().index);
    if (inst.op == Op::Extent) return extent_along(inst.get<attr::GridAxis>().index);
    if (inst.op == Op::Uniform && inst.slot() >= slot::kFirstParameter) return argument_word(inst);
    if (is_array_access(inst.op) && form_.arguments[inst.parameter()].slice_axes != 0) {
      return within_slice(translate(inst));
    }
    return copy(old);
  }

  Value extent_along(int axis) {
    if (form_.keeps_axes) return grid_extent(axis);
    if (axis >= form_.grid_rank) return integer(1);
    if (!is_folded()) return size(axis);
    return scalar(static_cast<int>(source().parameters.size()), axis - 2);
  }

  Value coordinate_along(int axis) {
    if (form_.keeps_axes) return coordinate(axis);
    if (axis >= form_.grid_rank) return integer(0);
    if (axis < 2 || !is_folded()) return cell(axis);
    Expr rest = expr(cell(2));
    for (int inner = 2; inner < axis; ++inner) rest = rest.apply(Op::UDiv, extent_along(inner));
    return rest.apply(Op::URem, extent_along(axis));
  }

  Value argument_word(const Inst& inst) {
    int parameter = 0;
    while (slot::of_parameter(source(), parameter + 1) <= inst.slot()) ++parameter;
    int word = inst.slot() - slot::of_parameter(source(), parameter);

    const Passing& given = form_.arguments[parameter];
    if (given.rank > 0 && source().parameters[parameter].rank == 0) {
      return word_of_element(parameter, word);
    }
    if (unsigned axes = given.slice_axes; axes != 0) {
      for (; word > 0; --word) axes &= axes - 1;
      word = std::countr_zero(axes);
    }
    return uniform(slot::of_parameter(function(), parameter) + word, inst.type);
  }

  /// What the uniforms would hold, had the array's only element been passed as a number.
  Value word_of_element(int parameter, int word) {
    const Storage wanted = source().parameters[parameter].element.storage;
    const int words = size_of(wanted) == 8 ? 2 : 1;
    const Expr number = convert(expr(read(parameter, {integer(0)}, word / words)),
                                function().parameters[parameter].element.storage, wanted);
    if (words == 1) return number;
    const Expr bits = number.type().is_float() ? number.apply(Op::Bitcast) : number;
    return (bits >> (word % 2 * 32)).apply(Op::Narrow);
  }

  /// The cell's coordinates are the indices along the axes that its slice does not span.
  Value within_slice(Inst access) {
    const Passing& given = form_.arguments[access.parameter()];
    int grid_axis = given.rank - std::popcount(given.slice_axes);
    for (int axis = 0; axis < given.rank; ++axis) {
      if ((given.slice_axes >> axis & 1) != 0) continue;
      access.operands.insert(access.operands.begin() + axis, coordinate_along(--grid_axis));
    }
    return append(std::move(access));
  }

  const CallForm& form_;
};

}  // namespace

Function adapt_to_call(const Function& cell, const CallForm& form) {
  return cell.scheduled ? cell : CallAdapter(cell, form).run();
}

}  // namespace cellwise::passes
