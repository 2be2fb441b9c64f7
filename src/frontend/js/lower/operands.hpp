#pragma once

#include <span>
#include <vector>

#include "frontend/js/lower/evaluator.hpp"
#include "frontend/js/values/arithmetic.hpp"
#include "frontend/js/values/arrays.hpp"
#include "frontend/js/values/inputs.hpp"

namespace cellwise::js {

/// Evaluates a subexpression, and converts it to what the construct around it needs.
class Operands {
 public:
  Operands(Evaluator& evaluator, Arithmetic& arithmetic, Inputs& inputs, Arrays& arrays)
      : evaluator_(evaluator), arithmetic_(arithmetic), inputs_(inputs), arrays_(arrays) {}

  Operand evaluate(const Node& node);
  /// Evaluates the operand of an operator, which takes no array.
  Operand scalar(const Node& node);
  Boolean condition(const Node& node);
  /// Evaluates the arguments of a call or the elements of a literal, and expands each `...array`.
  std::vector<Operand> evaluate_list(std::span<Node* const> nodes, const Node& list);

  Number to_number(const Operand& operand);
  Boolean to_boolean(const Value& value);

 private:
  Evaluator& evaluator_;
  Arithmetic& arithmetic_;
  Inputs& inputs_;
  Arrays& arrays_;
};

}  // namespace cellwise::js
