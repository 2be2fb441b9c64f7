#include "frontend/js/lower/inliner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cellwise::js {

Value Inliner::inline_call(const Closure& closure, Arguments arguments, const Node& call,
                           const std::optional<Value>& receiver) {
  const Node& function = *closure.function;
  if (closure.is_expired) {
    ir::Builder& builder = context_.builder;
    builder.fault(
        closure.is_expired,
        fmt::format("{}: {} uses the variables of an earlier iteration; keep their values, "
                    "and pass them as arguments",
                    locate(call.span), quote(call.span)),
        builder.integer(0));
  }
  call_stack_.push({&function, &call, function.text, call[0].span, call.span});
  const frontend::FrameId caller = variables_.enter_call(closure, receiver);
  Result result{&function, &slots_.create(sites_.of(&function, "result"))};
  Result* const callers_result = std::exchange(result_, &result);

  call_stack_.lower_body([&] {
    variables_.enter_scope(function);
    bind_parameters(function, arguments);
    evaluator_.execute_all(function.children.back()->children);
    if (flow_.is_reachable()) return_value({Nullish{}, function.span});
  });
  Value value = result.value ? *result.value : slots_.load(*result.slot, call);
  outputs_.record(function, value, call);

  result_ = callers_result;
  variables_.leave_call(caller, value);
  call_stack_.pop();
  return value;
}

void Inliner::bind_parameters(const Node& function, Arguments arguments) {
  for (std::size_t i = 0; i + 1 < function.children.size(); ++i) {
    const Node& parameter = function[i];
    if (parameter.kind == Kind::Spread) {
      const Arguments rest = arguments.subspan(std::min(i, arguments.size()));
      assignments_.bind(
          parameter[0],
          {arrays_.create(rest, sites_.of(&parameter), parameter.span), parameter.span}, true);
    } else {
      assignments_.bind(parameter,
                        i < arguments.size() ? arguments[i] : Operand{Nullish{}, parameter.span},
                        true);
    }
  }
}

void Inliner::return_value(const Operand& result) {
  if (result_->function == program_.kernel && !result.value.is<Nullish>()) {
    kernel_result_ = result.span;
  }
  if (call_stack_.is_sole_return()) {
    result_->value = result.value;
  } else {
    slots_.store(*result_->slot, result);
  }
  call_stack_.emit_return();
}

}  // namespace cellwise::js
