#include "algorithms/element_function.hpp"

#include <fmt/core.h>

#include "algorithms/launch.hpp"
#include "ir/text/printer.hpp"
#include "passes/compose/inline_cell.hpp"
#include "passes/normalize/remove_exits.hpp"
#include "passes/simplify/simplify.hpp"
#include "runtime/call.hpp"
#include "runtime/memory.hpp"
#include "runtime/variants.hpp"

namespace cellwise::algorithms {
namespace {

using namespace ir;

/// A JavaScript kernel returns floats by default. This makes it return integers of `storage`, and
/// fault on a result that does not fit.
Function with_whole_result(const Function& source, Storage storage, const std::string& complaint) {
  Function whole =
      rewrite_each(source, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
        if (inst.op != Op::Yield) return std::nullopt;
        const auto number = [&](Value value) { return to.expr(to.op(Op::ToNumber, {value})); };
        std::vector<Value> components;
        for (const Value stored : inst.operands) {
          const Inst& rounding = source[stored];
          const Expr exact = rounding.op == Op::NumberToFloat ? to.operand(rounding, 0)
                                                              : number(to.mapped(stored));
          const Expr bits = exact.apply(Op::WrapToInt);
          const Expr held =
              storage == Storage::Int32
                  ? number(bits)
                  : number(bits.apply(Op::UShr, 1)) * number(to.integer(2)) + number(bits & 1);
          to.fault(!equal(exact, held), complaint, to.integer(0));
          components.push_back(bits);
        }
        to.yield(std::move(components));
        return Value{};
      });
  whole.outputs[0].storage = storage;
  return whole;
}

/// To JavaScript, NaN and `undefined` are false.
Function with_truth_as_result(const Function& source) {
  return rewrite_each(source, [](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Yield || inst.operands.size() != 1) return std::nullopt;
    const Expr result = to.operand(inst, 0);
    to.yield({select(!result.apply(Op::IsNan), result, 0)});
    return Value{};
  });
}

/// Omits the cell from fault messages, since an algorithm's internal grid means nothing to the
/// user.
Function without_cells_in_faults(const Function& source) {
  return rewrite_each(source, [](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Fault) return std::nullopt;
    Inst fault = to.translate(inst);
    fault.operands[1] = to.integer(-1);
    return to.append(std::move(fault));
  });
}

}  // namespace

ElementFunction::ElementFunction(std::string_view algorithm, const AnyKernel& kernel,
                                 const AnyArray& array, Role role) {
  const int arity = role == Role::Join ? 2 : 1;
  const auto require = [&](bool holds, std::string_view rule) {
    if (holds) return;
    throw ArgumentError(
        fmt::format("the function '{}' given to {} must {}", kernel.name(), algorithm, rule));
  };

  // A JavaScript kernel takes its types from its arguments, so only this type holds the sample.
  const Element element{promoted(array.element().storage), array.element().components};
  const double sample = is_float(element.storage)      ? 0.5
                        : is_unsigned(element.storage) ? 0x1p31
                                                       : -0x1p31;
  const std::vector arguments(arity, Argument(std::vector(element.components, sample)));
  const AnyKernel placed = kernel.on(array.device()).over(1);
  const runtime::Call call(placed, arguments);
  Function source = call.variants().cell();
  const std::string type = runtime::describe(element);
  for (const Parameter& parameter : source.parameters) {
    require(parameter.rank == 0 && parameter.element == element, "take only " + type);
  }
  require(std::ssize(source.parameters) == arity && source.outputs.size() == 1,
          fmt::format("take {} of {} and give one result", arity, type));

  const bool is_javascript = contains(source, source.body, Op::ToNumber);
  if (is_javascript && source.outputs[0].storage == Storage::Float32) {
    if (role == Role::Test) {
      source = with_truth_as_result(source);
    } else if (!is_float(element.storage)) {
      source = with_whole_result(
          source, element.storage,
          fmt::format(
              "the function '{}' gave a number that does not fit {}; keep its results whole "
              "and in that range, or give it an array of floats",
              kernel.name(), name_of(element.storage)));
    }
  }

  passes::Assumptions any_values{std::vector<Interval>(call.uniforms().size()), call.uniforms()};
  std::fill_n(&any_values.ranges[slot::kBegin], 3, Interval::point(0));
  if (const Storage stored = array.element().storage;
      role == Role::Test && size_of(stored) < 4 && !is_float(stored)) {
    std::fill(any_values.ranges.begin() + slot::kFirstParameter, any_values.ranges.end(),
              range_of(stored));
  }
  source = passes::resolve_numbers(source, passes::plan_numbers_within(source, any_values.ranges));
  cell_ = passes::simplify(passes::remove_exits(without_cells_in_faults(source)), any_values);
  walk(cell_, [&](Value, const Inst& inst) {
    const bool of_the_launch = inst.op == Op::Uniform && inst.slot() < slot::kFirstParameter;
    require(!of_the_launch && inst.op != Op::Cell && inst.op != Op::Call &&
                (inst.op != Op::Fault || is_javascript),
            "depend on its arguments alone: no cell, random number, check or native function");
  });
  require(role != Role::Join || result() == element,
          fmt::format("give {}, not {}", type, runtime::describe(result())));
  key_ = print(cell_);
}

Exprs ElementFunction::operator()(CellBuilder& builder, const Exprs& components) const {
  builder.function().fault_sites = cell_.fault_sites;
  // The function takes its arguments as uniforms, which have 32 bits.
  Exprs words;
  for (const Expr number : components) {
    if (number.type().width() < 64) {
      words.push_back(number);
      continue;
    }
    const Expr bits = number.type().is_float() ? number.apply(Op::Bitcast) : number;
    words.insert(words.end(), {bits.apply(Op::Narrow), (bits >> 32).apply(Op::Narrow)});
  }
  const auto argument = [&](const Inst& uniform) -> Value {
    return words[uniform.slot() - slot::kFirstParameter];
  };
  Exprs results;
  for (const Value value : passes::inline_cell(builder, cell_, argument)) {
    results.push_back(builder.expr(value));
  }
  return results;
}

}  // namespace cellwise::algorithms
