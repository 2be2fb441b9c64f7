// Every call of a JavaScript function is inlined, and so specialised for its arguments.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/js/lower/library.hpp"
#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {
namespace {

using ir::Op;

/// `(0, f)` is how a minifier writes `f`.
const Node& without_sequence(const Node& callee) {
  const bool wraps = callee.kind == Kind::Sequence && callee.children.size() == 2 &&
                     callee[0].kind == Kind::Number;
  return wraps ? callee[1] : callee;
}

}  // namespace

Value Lowering::call(const Node& node) {
  const Node& callee = without_sequence(node[0]);
  const auto arguments = [&] { return spread(std::span(node.children).subspan(1), node); };
  if (callee.kind == Kind::Member && callee[1].kind == Kind::String) {
    // A bundler turns an imported `f` into `module.f`, where the module means nothing here.
    const Node& object = callee[0];
    const auto helper = program_.globals.find(callee[1].text);
    if (object.kind == Kind::Name && object.symbol == nullptr && !library_member("", object.text) &&
        !find_constant(object.text) && helper != program_.globals.end()) {
      const Operand function{load_global(*helper->second, callee), callee.span};
      return invoke(function, arguments(), node);
    }
    const Operand receiver = dereference(operand(object));
    return call_method(receiver, callee, arguments(), node);
  }
  const Operand function = operand(callee);
  return invoke(function, arguments(), node);
}

Value Lowering::call_method(const Operand& receiver, const Node& callee, Arguments arguments,
                            const Node& call) {
  if (const auto* choice = receiver.value.as<Choice>()) {
    return memory_.dispatch(*choice, call, [&](const Value& option) {
      return call_method({option, receiver.span}, callee, arguments, call);
    });
  }
  const Operand name = operand(callee[1]);
  if (Memory::is_array(receiver.value)) return call_array_method(receiver, name, arguments, call);
  if (callee[1].text == "call" && receiver.value.is_function()) {
    return invoke(receiver, arguments.subspan(arguments.empty() ? 0 : 1), call);
  }
  const Value method = member(receiver, name, callee);
  if (receiver.value.is<Object>() && method.is<Closure>()) {
    return inline_call(*method.as<Closure>(), arguments, call, receiver.value);
  }
  return invoke({method, callee.span}, arguments, call);
}

Value Lowering::invoke(const Operand& callee, Arguments arguments, const Node& call) {
  const Value& function = callee.value.as_reference();
  if (const auto* choice = function.as<Choice>()) {
    return memory_.dispatch(*choice, call, [&](const Value& option) {
      return invoke({option, callee.span}, arguments, call);
    });
  }
  if (const auto* builtin = function.as<Builtin>()) {
    return call_builtin(builtin->path, arguments, call);
  }
  if (const auto* native = function.as<Native>())
    return call_native(native->index, arguments, call);
  if (!function.is<Closure>()) {
    refuse(callee.span,
           fmt::format("{} is {}, and cannot be called", quote(callee.span),
                       arithmetic_.describe(function)),
           Memory::is_array(function) ? "Index it with square brackets."
                                      : "Is an operator, or a semicolon, missing before the '('?");
  }
  if (call.text == "new") {
    refuse(call.span, fmt::format("{} cannot be used with 'new'", quote(callee.span)),
           "Let it return an object literal.");
  }
  return inline_call(*function.as<Closure>(), arguments, call);
}

Value Lowering::inline_call(const Closure& closure, Arguments arguments, const Node& call,
                            const std::optional<Value>& receiver) {
  const Node& function = *closure.function;
  // A function may be active twice without recursion, through a callback that it was given.
  for (const Activation& caller : activations_) {
    if (caller.function != &function || caller.call != &call) continue;
    refuse(call.span,
           fmt::format("{} calls itself, and a kernel cannot use recursion",
                       function.text.empty() ? quote(call[0].span) : "'" + function.text + "'"),
           "Write it as a loop.");
  }
  Frame& frame = frames_.emplace_back(Frame{&function, closure.frame, {}, receiver});
  Frame* const outer_frame = std::exchange(frame_, &frame);
  const Lessons::Site inner_context = lessons_.site(site(call), &function);
  const Lessons::Site outer_context = std::exchange(memory_.context, inner_context);
  Activation& activation = activations_.emplace_back(Activation{&function, &call});
  activation.slot = &memory_.new_slot(site(function, "result"));

  leavable({&function}, [&] {
    activation.region = regions_.current();
    enter_scope(function);
    bind_parameters(function, arguments);
    execute_all(function.children.back()->children);
    if (reachable_) return_value({Nothing{}, function.span});
  });
  reachable_ = true;
  Value result = activation.result ? *activation.result : memory_.load(*activation.slot, call);
  record(function, result, call);
  // A function that is returned still needs the variables around it.
  if (!result.is<Closure, Object>()) frame.bindings.clear();

  activations_.pop_back();
  memory_.context = outer_context;
  frame_ = outer_frame;
  return result;
}

void Lowering::bind_parameters(const Node& function, Arguments arguments) {
  for (std::size_t i = 0; i + 1 < function.children.size(); ++i) {
    const Node& parameter = function[i];
    if (parameter.kind == Kind::Spread) {
      const Arguments rest = arguments.subspan(std::min(i, arguments.size()));
      bind(parameter[0], {memory_.new_array(rest, site(parameter), parameter.span), parameter.span},
           true);
    } else {
      bind(parameter, i < arguments.size() ? arguments[i] : Operand{Nothing{}, parameter.span},
           true);
    }
  }
}

void Lowering::return_value(const Operand& result) {
  Activation& activation = activations_.back();
  Target& body = activation.targets.front();
  if (activation.function == program_.kernel && !result.value.is<Nothing>()) {
    last_result_ = result.span;
  }
  if (body.exits == 0 && regions_.current() == activation.region) {
    activation.result = result.value;
    reachable_ = false;
  } else {
    memory_.store(*activation.slot, result);
    leave(body);
  }
}

Value Lowering::call_native(int index, Arguments arguments, const Node& call) {
  const ir::NativeFunction& native = function_.natives[index];
  if (arguments.size() != native.parameters.size()) {
    refuse(call.span, fmt::format("the native function '{}' has {} parameters, and is given {}",
                                  native.name, native.parameters.size(), arguments.size()));
  }
  std::vector<ir::Value> operands;
  for (const ir::Type type : native.parameters) {
    const Operand& argument = arguments[operands.size()];
    const auto convert = [&](const Operand& scalar) {
      if (type.scalar == ir::Scalar::Bool) return arithmetic_.code(truth(scalar.value));
      const Number value = number(scalar);
      return type.scalar == ir::Scalar::Int32 ? arithmetic_.to_int32(value)
                                            : arithmetic_.to_float(value);
    };
    if (type.lanes == 1) {
      operands.push_back(convert(argument));
      continue;
    }
    ir::Inst vector{.op = Op::Pack, .type = type};
    for (const Operand& lane : memory_.elements(argument, call)) {
      vector.operands.push_back(convert(lane));
    }
    if (std::ssize(vector.operands) != type.lanes) {
      refuse(argument.span, fmt::format("'{}' takes {} numbers here, and {} has {}", native.name,
                                        type.lanes, quote(argument.span), vector.operands.size()));
    }
    operands.push_back(builder_.append(std::move(vector)));
  }

  const ir::Type type = native.result;
  const ir::Value result = builder_.append({Op::Call, type, std::move(operands), index});
  if (type == ir::kBool) return Boolean{result};
  if (type.lanes == 1) return arithmetic_.from(result);
  std::vector<Operand> lanes;
  lanes.reserve(type.lanes);
  for (int lane = 0; lane < type.lanes; ++lane) {
    lanes.push_back(
        {arithmetic_.from(builder_.append({Op::Extract, type.with_lanes(1), {result}, lane}))});
  }
  return memory_.new_array(lanes, site(call), call.span);
}

}  // namespace cellwise::js
