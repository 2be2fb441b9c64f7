#include "frontend/js/lower/control.hpp"

#include <fmt/core.h>

namespace cellwise::js {

void Control::branch(const Boolean& test, const std::function<void()>& then,
                     const std::function<void()>& otherwise) {
  if (!test.code) return test.known ? then() : otherwise();
  flow_.branch(test.code, then, otherwise);
}

Value Control::choose(const Node& node, const Boolean& test,
                      const std::function<Operand()>& if_true,
                      const std::function<Operand()>& if_false, Use use) {
  if (!test.code) return (test.known ? if_true : if_false)().value;
  Slot& result = slots_.create(sites_.of(&node, "choice"));
  const auto arm = [&](const std::function<Operand()>& produce) {
    return [&] {
      Operand given = produce();
      if (use == Use::Condition) given.value = operands_.to_boolean(given.value);
      if (use != Use::Effect) slots_.store(result, given);
    };
  };
  branch(test, arm(if_true), arm(if_false));
  return use == Use::Effect ? Value{} : slots_.load(result, node);
}

Boolean Control::presence(const Operand& operand) {
  const Boolean is_there = arithmetic_.has_type(operand.value, kReference);
  if (!is_there.code) return is_there;
  if (!inferences_.assumes_presence) {
    inferences_.has_tested_presence = true;
    return is_there;
  }
  context_.builder.fault(
      arithmetic_.invert(is_there).code,
      fmt::format("{}: {} is missing, which this kernel must test for with 'if' first",
                  locate(operand.span), quote(operand.span)),
      context_.builder.integer(0));
  return {.known = true};
}

void Control::loop(ir::Value count, const std::function<void(ExitTarget&)>& iteration) {
  copies_.enter_loop();
  flow_.loop(count, [&](ExitTarget& target) { slots_.iteration([&] { iteration(target); }); });
  copies_.leave_loop();
}

void Control::for_each(
    const Operand& given, const Node& reader,
    const std::function<void(const Operand&, const Number&, ExitTarget&)>& iteration) {
  const Value array = heap_.dereference(given).value;
  if (!is_array(array)) {
    refuse(given.span,
           fmt::format("{} is {}, where an array is needed", quote(given.span),
                       arithmetic_.describe(array)),
           "To count, write 'for (let i = 0; i < n; i++)'.");
  }
  loop(arithmetic_.to_index(arrays_.length(array)), [&](ExitTarget& target) {
    const Number index = arithmetic_.from(target.construct);
    iteration({arrays_.element(array, index, reader), given.span}, index, target);
  });
}

}  // namespace cellwise::js
