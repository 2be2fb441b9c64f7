#include "frontend/js/lower/builtins.hpp"

#include <fmt/core.h>

#include <utility>

#include "frontend/js/lower/arguments.hpp"
#include "frontend/js/values/library.hpp"

namespace cellwise::js {
namespace {

using ir::Op;

}  // namespace

Value Builtins::call(const std::string& path, Arguments arguments, const Node& call) {
  if (const NumericFunction* function = find_numeric_function(path)) {
    require_arguments(function->arity, arguments, call);
    std::vector<Number> numbers;
    // A callback such as `Math.abs` is also given an index and an array.
    for (const Operand& argument :
         function->arity > 0 ? arguments.first(function->arity) : arguments) {
      numbers.push_back(operands_.to_number(argument));
    }
    Value result = function->apply(arithmetic_, numbers);
    if (!path.starts_with("Number.is")) return result;
    // Unlike the global `isFinite` and `isNaN`, these convert nothing.
    const Boolean is_number = arithmetic_.has_type(inputs_.read_pending(arguments[0].value),
                                                   ~(kUndefined | kNull | kBoolean));
    return arithmetic_.combine(Op::And, is_number, *result.as<Boolean>());
  }
  if (path == "Math.random") {
    if (globals_.is_computing_constant()) {
      refuse(call.span, "a top-level constant cannot be random",
             "Draw the number inside the kernel, or pass it as an argument.");
    }
    return arithmetic_.from(random_.next(builder_));
  }
  if (path == "Boolean" || path == "Array.isArray") {
    require_arguments(1, arguments, call);
    const Value value = inputs_.read_pending(arguments[0].value);
    if (path == "Boolean") return operands_.to_boolean(value);
    return is_array(value.as_reference()) ? context_.control.presence({value, arguments[0].span})
                                          : Boolean{.known = false};
  }
  if (path == "this.color") {
    outputs_.set_color(arguments, call);
    return Nullish{};
  }
  if (is_array_constructor(path.substr(0, path.find('.')))) {
    return array_methods_.construct(path, arguments, call);
  }
  refuse(call.span, fmt::format("'{}' is not a function", path));
}

Value Builtins::call_native(int index, Arguments arguments, const Node& call) {
  const ir::NativeFunction& native = function_.natives[index];
  if (arguments.size() != native.parameters.size()) {
    refuse(call.span, fmt::format("the native function '{}' has {} parameters, and is given {}",
                                  native.name, native.parameters.size(), arguments.size()));
  }
  std::vector<ir::Value> operands;
  for (const ir::Type type : native.parameters) {
    const Operand& argument = arguments[operands.size()];
    const auto convert = [&](const Operand& scalar) {
      if (type.scalar == ir::Scalar::Bool) {
        return arithmetic_.code(operands_.to_boolean(scalar.value));
      }
      const Number value = operands_.to_number(scalar);
      return type.scalar == ir::Scalar::Int32 ? arithmetic_.to_int32(value)
                                              : arithmetic_.to_float(value);
    };
    if (type.lanes == 1) {
      operands.push_back(convert(argument));
      continue;
    }
    ir::Inst vector{.op = Op::Pack, .type = type};
    for (const Operand& lane : arrays_.elements(argument, call)) {
      vector.operands.push_back(convert(lane));
    }
    if (std::ssize(vector.operands) != type.lanes) {
      refuse(argument.span, fmt::format("'{}' takes {} numbers here, and {} has {}", native.name,
                                        type.lanes, quote(argument.span), vector.operands.size()));
    }
    operands.push_back(builder_.append(std::move(vector)));
  }

  const ir::Type type = native.result;
  const ir::Value result =
      builder_.append({Op::Call, type, std::move(operands), ir::attr::Callee{index}});
  if (type == ir::kBool) return Boolean{result};
  if (type.lanes == 1) return arithmetic_.from(result);
  std::vector<Operand> lanes;
  lanes.reserve(type.lanes);
  for (int lane = 0; lane < type.lanes; ++lane) {
    lanes.push_back({arithmetic_.from(builder_.extract(result, lane))});
  }
  return arrays_.create(lanes, sites_.of(&call), call.span);
}

}  // namespace cellwise::js
