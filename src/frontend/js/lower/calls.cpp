#include "frontend/js/lower/calls.hpp"

#include <fmt/core.h>

#include "frontend/js/values/library.hpp"

namespace cellwise::js {
namespace {

/// `(0, f)` is how a minifier writes `f`.
const Node& without_sequence(const Node& callee) {
  const bool wraps = callee.kind == Kind::Sequence && callee.children.size() == 2 &&
                     callee[0].kind == Kind::Number;
  return wraps ? callee[1] : callee;
}

}  // namespace

Value Calls::call(const Node& node) {
  const Node& callee = without_sequence(node[0]);
  const auto arguments = [&] {
    return operands_.evaluate_list(std::span(node.children).subspan(1), node);
  };
  if (callee.kind == Kind::Member && callee[1].kind == Kind::String) {
    // A bundler turns an imported `f` into `module.f`, where the module means nothing here.
    const Node& object = callee[0];
    const auto helper = program_.globals.find(callee[1].text);
    if (object.kind == Kind::Name && object.symbol == nullptr && !library_member("", object.text) &&
        !globals_.find_constant(object.text) && helper != program_.globals.end()) {
      const Operand function{globals_.load(*helper->second, callee), callee.span};
      return invoke(function, arguments(), node);
    }
    const Operand receiver = operands_.evaluate(object);
    return unless_absent(receiver, callee, [&] {
      const Operand present = heap_.dereference(receiver);
      return call_method(present, callee, arguments(), node);
    });
  }
  const Operand function = operands_.evaluate(callee);
  return unless_absent(function, node, [&] { return invoke(function, arguments(), node); });
}

Value Calls::unless_absent(const Operand& operand, const Node& link,
                           const std::function<Value()>& use) {
  const bool may_be_absent = (operand.value.types() & (kUndefined | kNull)) != 0;
  if (link.text != "?." || !may_be_absent) return use();
  return control_.choose(
      link, control_.presence(operand), [&] { return Operand{use(), link.span}; },
      [&] { return Operand{Nullish{}, link.span}; }, Use::Value);
}

Value Calls::call_method(const Operand& receiver, const Node& callee, Arguments arguments,
                         const Node& call) {
  if (const auto* choice = receiver.value.as<Choice>()) {
    return slots_.dispatch(*choice, call, [&](const Value& option) {
      return call_method({option, receiver.span}, callee, arguments, call);
    });
  }
  const Operand name = operands_.evaluate(callee[1]);
  if (is_array(receiver.value)) return array_methods_.call(receiver, name, arguments, call);
  if (callee[1].text == "call" && receiver.value.is_function()) {
    if (arguments.empty()) return invoke(receiver, arguments, call);
    const Value& self = arguments[0].value.as_reference();
    if (receiver.value.is<Closure>() && self.representative().is<Object>()) {
      return inliner_.inline_call(*receiver.value.as<Closure>(), arguments.subspan(1), call, self);
    }
    return invoke(receiver, arguments.subspan(1), call);
  }
  const Value method = members_.read(receiver, name, callee);
  if (receiver.value.is<Object>() && method.is<Closure>()) {
    return inliner_.inline_call(*method.as<Closure>(), arguments, call, receiver.value);
  }
  const Operand function{method, callee.span};
  return unless_absent(function, call, [&] { return invoke(function, arguments, call); });
}

Value Calls::invoke(const Operand& callee, Arguments arguments, const Node& call) {
  const Value function = heap_.dereference(callee).value;
  if (const auto* choice = function.as<Choice>()) {
    return slots_.dispatch(*choice, call, [&](const Value& option) {
      return invoke({option, callee.span}, arguments, call);
    });
  }
  if (const auto* builtin = function.as<Builtin>()) {
    return builtins_.call(builtin->path, arguments, call);
  }
  if (const auto* native = function.as<Native>()) {
    return builtins_.call_native(native->index, arguments, call);
  }
  if (!function.is<Closure>()) {
    refuse(callee.span,
           fmt::format("{} is {}, and cannot be called", quote(callee.span),
                       arithmetic_.describe(function)),
           is_array(function) ? "Index it with square brackets."
                              : "Is an operator, or a semicolon, missing before the '('?");
  }
  if (call.text == "new") {
    refuse(call.span, fmt::format("{} cannot be used with 'new'", quote(callee.span)),
           "Let it return an object literal.");
  }
  return inliner_.inline_call(*function.as<Closure>(), arguments, call);
}

}  // namespace cellwise::js
