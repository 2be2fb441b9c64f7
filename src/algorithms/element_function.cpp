#include "algorithms/element_function.hpp"

#include <fmt/core.h>

#include "algorithms/launch.hpp"
#include "ir/printer.hpp"
#include "passes/inline_cell.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/simplify/simplify.hpp"
#include "runtime/call.hpp"
#include "runtime/memory.hpp"
#include "runtime/variants.hpp"

namespace cellwise::algorithms {

using namespace ir;

ElementFunction::ElementFunction(std::string_view algorithm, const AnyKernel& kernel,
                                 const AnyArray& array, int arity) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (holds) return;
    throw ArgumentError(
        fmt::format("the function '{}' given to {} must {}", kernel.name(), algorithm, rule));
  };

  // A JavaScript kernel takes its types from its arguments, so only this type holds the sample.
  const Element element{promoted(array.element().storage), array.element().components};
  const double sample = element.storage == Storage::Float32  ? 0.5
                        : element.storage == Storage::Uint32 ? 0x1p31
                                                             : -0x1p31;
  const std::vector arguments(arity, Argument(std::vector(element.components, sample)));
  const AnyKernel placed = kernel.on(array.device()).over(1);
  const runtime::Call call(placed, arguments);
  const Function& source = call.variants().cell();
  const std::string type = runtime::describe(element);
  for (const Parameter& parameter : source.parameters) {
    require(parameter.rank == 0 && parameter.element == element, "take only " + type);
  }
  require(std::ssize(source.parameters) == arity && source.outputs.size() == 1,
          fmt::format("take {} of {} and give one result", arity, type));

  passes::Assumptions any_values = passes::Assumptions::exactly(source, call.uniforms());
  std::fill(any_values.ranges.begin(), any_values.ranges.end(), Interval{});
  const passes::NumberPlan plan = passes::plan_numbers(source, call.uniforms());
  require(element.storage == Storage::Float32 || plan.decisions.empty(),
          "be a lambda, since the elements are integers");
  any_values.ranges[slot::kBegin] = any_values.ranges[slot::kBegin + 1] =
      any_values.ranges[slot::kBegin + 2] = Interval::point(0);
  cell_ = passes::simplify(passes::remove_exits(passes::resolve_numbers(source, plan)), any_values);
  walk(cell_, [&](Value, const Inst& inst) {
    const bool of_the_launch = inst.op == Op::Uniform && inst.id < slot::kFirstParameter;
    require(!of_the_launch && inst.op != Op::Cell && inst.op != Op::Fault && inst.op != Op::Call,
            "depend on its arguments alone: no cell, random number, check or native function");
  });
  key_ = print(cell_);
}

Exprs ElementFunction::operator()(Draft& draft, const Exprs& components) const {
  const auto argument = [&](const Inst& uniform) -> Value {
    return components[uniform.id - slot::kFirstParameter];
  };
  Exprs results;
  for (const Value value : passes::inline_cell(draft, cell_, argument)) {
    results.push_back(draft.expr(value));
  }
  return results;
}

}  // namespace cellwise::algorithms
