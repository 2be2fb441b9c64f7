#pragma once

#include "frontend/js/lower/context.hpp"

namespace cellwise::js {

/// Lowers array and object literals.
class Literals {
 public:
  explicit Literals(Context& context) : context_(context) {}

  /// Nested literals with rows of equal length make one array of several axes.
  Value array(const Node& node);
  Value object(const Node& node);

 private:
  Context& context_;
  frontend::Budget& budget_ = context_.budget;
  frontend::Sites& sites_ = context_.sites;
  const Program& program_ = context_.program;
  Evaluator& evaluator_ = context_.evaluator;
  Inputs& inputs_ = context_.inputs;
  Heap& heap_ = context_.heap;
  Slots& slots_ = context_.slots;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;
  Control& control_ = context_.control;
};

}  // namespace cellwise::js
