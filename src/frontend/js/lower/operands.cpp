#include "frontend/js/lower/operands.hpp"

namespace cellwise::js {

Operand Operands::evaluate(const Node& node) {
  return {evaluator_.evaluate(node, Use::Value), node.span};
}

Operand Operands::scalar(const Node& node) {
  return {inputs_.read_pending(evaluator_.evaluate(node, Use::Value)), node.span};
}

Boolean Operands::condition(const Node& node) {
  return to_boolean(evaluator_.evaluate(node, Use::Condition));
}

std::vector<Operand> Operands::evaluate_list(std::span<Node* const> nodes, const Node& list) {
  std::vector<Operand> values;
  for (const Node* node : nodes) {
    if (node == nullptr) {
      values.push_back({Nullish{}, list.span});
    } else if (node->kind == Kind::Spread) {
      const std::vector<Operand> elements = arrays_.elements(evaluate((*node)[0]), *node);
      values.insert(values.end(), elements.begin(), elements.end());
    } else {
      values.push_back(evaluate(*node));
    }
  }
  return values;
}

Number Operands::to_number(const Operand& operand) {
  return arithmetic_.to_number({inputs_.read_pending(operand.value), operand.span});
}

Boolean Operands::to_boolean(const Value& value) {
  return arithmetic_.to_boolean(inputs_.read_pending(value));
}

}  // namespace cellwise::js
