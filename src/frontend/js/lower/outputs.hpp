#pragma once

#include <vector>

#include "frontend/js/lower/context.hpp"

namespace cellwise::js {

/// Collects what the cell yields: the kernel's result or colour, and the recorded helpers' results.
class Outputs {
 public:
  explicit Outputs(Context& context) : context_(context) {}

  /// Finds the helpers that `Signature::recorded` names.
  void declare_recordings();
  /// Keeps what `function` has returned, if that is one of the outputs.
  void record(const Node& function, const Value& result, const Node& call);
  /// Lowers `this.color(...)`, whose colour takes the place of the kernel's result.
  void set_color(Arguments arguments, const Node& call);

  /// Ends the cell function. If the result is no cell, the message blames `span`, or the loop
  /// that never ends if there is one.
  void yield(const Value& returned, Span span, const Node* endless_loop);

 private:
  struct Recording {
    const Node* helper;
    /// One variable for each component, once the helper has been called.
    std::vector<int> variables{};
  };

  std::vector<Number> components_of(const Value& returned, Span span, const Node* endless_loop);

  Context& context_;
  ir::Function& function_ = context_.function;
  ir::Builder& builder_ = context_.builder;
  const Program& program_ = context_.program;
  const Signature& signature_ = context_.signature;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Inputs& inputs_ = context_.inputs;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;

  /// The variables for red, green, blue and alpha, once `this.color` has been called.
  std::vector<int> color_;
  std::vector<Recording> recordings_;
};

}  // namespace cellwise::js
