#pragma once

#include <optional>

#include "frontend/js/lower/assignments.hpp"
#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/outputs.hpp"
#include "frontend/js/lower/variables.hpp"

namespace cellwise::js {

/// Inlines every call of a JavaScript function, which also specialises it for its arguments.
class Inliner {
 public:
  Inliner(Context& context, Outputs& outputs, Variables& variables, Assignments& assignments)
      : context_(context), outputs_(outputs), variables_(variables), assignments_(assignments) {}

  /// `receiver` is the value of `this` in a method.
  Value inline_call(const Closure& closure, Arguments arguments, const Node& call,
                    const std::optional<Value>& receiver = std::nullopt);
  /// Lowers `return` in the innermost call.
  void return_value(const Operand& result);

  /// What a message about the kernel's result points at: the last value that it returns, or else
  /// its body.
  Span kernel_result() const { return kernel_result_; }

 private:
  /// Where the result of one call goes.
  struct Result {
    const Node* function = nullptr;
    Slot* slot = nullptr;
    /// The value of a sole `return`, which bypasses the slot and so stays known at compile time.
    std::optional<Value> value{};
  };

  void bind_parameters(const Node& function, Arguments arguments);

  Context& context_;
  frontend::Sites& sites_ = context_.sites;
  frontend::ControlFlow& flow_ = context_.flow;
  frontend::CallStack& call_stack_ = context_.call_stack;
  const Program& program_ = context_.program;
  Evaluator& evaluator_ = context_.evaluator;
  Slots& slots_ = context_.slots;
  Arrays& arrays_ = context_.arrays;
  Outputs& outputs_;
  Variables& variables_;
  Assignments& assignments_;

  /// The result of the innermost call.
  Result* result_ = nullptr;
  Span kernel_result_ = program_.kernel->children.back()->span;
};

}  // namespace cellwise::js
