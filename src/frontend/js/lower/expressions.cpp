#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {
namespace {

using ir::Op;

bool is_logical(std::string_view symbol) {
  return symbol == "&&" || symbol == "||" || symbol == "??";
}

/// Whether running the block when JavaScript would not can make no difference. A read can: it may
/// be checked.
bool is_harmless(const ir::Function& function, const ir::Block& block) {
  return std::ranges::all_of(block, [&](ir::Value value) {
    const Op op = function[value].op;
    return op == Op::Get || (ir::is_pure(op) && op != Op::Read && op != Op::Call);
  });
}

/// The extents of a literal whose rows are all written out alike; empty for any other expression.
std::vector<int> literal_shape(const Node& node) {
  const auto is_irregular = [](const Node* part) {
    return part == nullptr || part->kind == Kind::Spread;
  };
  if (node.kind != Kind::Array || node.children.empty() ||
      std::ranges::any_of(node.children, is_irregular)) {
    return {};
  }
  std::vector<int> shape = literal_shape(node[0]);
  for (const Node* row : std::span(node.children).subspan(1)) {
    if (literal_shape(*row) != shape) return {};
  }
  shape.insert(shape.begin(), static_cast<int>(node.children.size()));
  return shape;
}

}  // namespace

Value Lowering::evaluate(const Node& node, Use use) {
  const Budget::Step step(budget_, node.span);
  switch (node.kind) {
    case Kind::Number: return Number{.known = node.number};
    case Kind::Boolean: return Boolean{.known = node.number != 0};
    case Kind::String: return Text{node.text};
    case Kind::Name: return load_name(node);
    case Kind::This: {
      const Frame* frame = frame_;
      while (frame->function != nullptr && frame->function->kind == Kind::Arrow) {
        frame = frame->parent;
      }
      return frame->receiver.value_or(Builtin{"this"});
    }
    case Kind::Array: return array_literal(node);
    case Kind::Object: return object_literal(node);
    case Kind::Function:
    case Kind::Arrow: return Closure{&node, frame_};
    case Kind::Member: return load(reference(node));
    case Kind::Call: return call(node);
    case Kind::Prefix: return prefix(node);
    case Kind::Postfix: return update(node);
    case Kind::Chain: return chain(node, node.children.size(), use);
    case Kind::Assign: return assignment(node, use);
    case Kind::Conditional: {
      const auto arm = [&](int i) {
        return [&, i] { return Operand{evaluate(node[i], use), node[i].span}; };
      };
      return choose(node, condition(node[0]), arm(1), arm(2), use);
    }
    case Kind::Sequence:
      for (std::size_t i = 0; i + 1 < node.children.size(); ++i) evaluate(node[i], Use::Effect);
      return evaluate(*node.children.back(), use);
    default: return Nothing{.null = true};
  }
}

Number Lowering::number(const Operand& operand) {
  return arithmetic_.to_number({memory_.settle(operand.value), operand.span});
}

std::vector<Operand> Lowering::spread(std::span<Node* const> nodes, const Node& list) {
  std::vector<Operand> values;
  for (const Node* node : nodes) {
    if (node == nullptr) {
      values.push_back({Nothing{}, list.span});
    } else if (node->kind == Kind::Spread) {
      const std::vector<Operand> elements = memory_.elements(operand((*node)[0]), *node);
      values.insert(values.end(), elements.begin(), elements.end());
    } else {
      values.push_back(operand(*node));
    }
  }
  return values;
}

Value Lowering::array_literal(const Node& node) {
  const std::vector<int> shape = literal_shape(node);
  std::vector<Operand> leaves;
  const std::function<void(const Node&, std::size_t)> gather = [&](const Node& row, auto axis) {
    if (axis + 1 < shape.size()) {
      for (const Node* inner : row.children) gather(*inner, axis + 1);
      return;
    }
    for (const Operand& leaf : spread(row.children, row)) {
      leaves.push_back({memory_.hold(memory_.settle(leaf.value)), leaf.span});
    }
  };
  gather(node, 0);
  return memory_.new_array(leaves, site(node), node.span, shape);
}

Value Lowering::object_literal(const Node& node) {
  std::vector<Field> fields;
  std::map<std::string, std::size_t> positions;
  const auto add = [&](const Node& part, const std::string& name, const Value& value) {
    Field field{name, memory_.hold(value)};
    if (program_.assigned_properties.contains(name)) {
      field.slot = &memory_.new_slot(site(part, name));
      memory_.store(*field.slot, {std::exchange(field.value, {}), part.span});
    }
    const auto [entry, is_new] = positions.try_emplace(name, fields.size());
    (is_new ? fields.emplace_back() : fields[entry->second]) = std::move(field);
  };
  for (const Node* part : node.children) {
    const Operand first = operand((*part)[0]);
    if (part->kind == Kind::Property) {
      add(*part, key_name(first), evaluate((*part)[1]));
    } else if (const auto* object = first.value.as_reference().as<Object>()) {
      for (const Field& field : object->record->fields) {
        const Budget::Step step(budget_, part->span);
        add(*part, field.name, *memory_.field(*object, field.name, *part));
      }
    } else {
      refuse(first.span, fmt::format("cannot spread {}", quote(first.span)), "Name each member.");
    }
  }
  return memory_.new_record(std::move(fields), false, site(node));
}

Value Lowering::prefix(const Node& node) {
  if (node.text == "++" || node.text == "--") return update(node);
  if (node.text == "!") return arithmetic_.invert(condition(node[0]));
  if (node.text == "typeof") return type_name(node[0]);
  if (node.text != "void") return arithmetic_.unary(node.text, scalar(node[0]));
  evaluate(node[0], Use::Effect);
  return Nothing{};
}

Value Lowering::type_name(const Node& node) {
  const Value value = scalar(node).value;
  if (const auto* either = value.as<Either>()) {
    if (!either->reference || !either->reference->is_function()) return Text{.tag = either->tag};
    refuse(node.span, fmt::format("the type of {} changes while the kernel runs", quote(node.span)),
           "Compare it with 'undefined' or 'null' instead.");
  }
  if (value.is_function()) return Text{"function"};
  if (value.is<Text>()) return Text{"string"};
  if (value.is<Number, Boolean>()) return Text{value.is<Number>() ? "number" : "boolean"};
  return Text{value.types() == kUndefined ? "undefined" : "object"};
}

Value Lowering::chain(const Node& node, std::size_t count, Use use) {
  // What `&&` and `||` give is tested by the next of them, and is used only if that is.
  const auto use_of = [&](std::size_t i) {
    if (i + 1 == count) return use;
    const bool tested = node[i + 1].text == "&&" || node[i + 1].text == "||";
    return tested && use != Use::Value && node[count - 1].text != "??" ? Use::Condition
                                                                       : Use::Value;
  };
  Operand left{evaluate(node[0], use_of(0)), node[0].span};
  for (std::size_t i = 1; i < count; ++i) {
    const Node& operation = node[i];
    const Node& right = operation[0];
    if (is_logical(operation.text)) {
      const auto lazily = [&] { return Operand{evaluate(right, use_of(i)), right.span}; };
      left.value = logical(operation, left, lazily, use_of(i));
    } else {
      left.value = memory_.settle(left.value);
      left.value = arithmetic_.binary(operation.text, left, scalar(right));
    }
    left.span = operation.span;
  }
  return left.value;
}

Value Lowering::logical(const Node& node, const Operand& left,
                        const std::function<Operand()>& right, Use use) {
  const bool is_and = node.text == "&&";
  if (node.text == "??") {
    return choose(node, arithmetic_.is_nothing(left.value), right, [&] { return left; }, use);
  }
  const Boolean truthy = truth(left.value);
  const Boolean goes_on = is_and ? truthy : arithmetic_.invert(truthy);
  if (!goes_on.code || use == Use::Effect) {
    return choose(node, goes_on, right, [&] { return left; }, use);
  }

  ir::Block block;
  Operand second;
  regions_.fill(block, [&] {
    second = right();
    if (use == Use::Condition) second.value = truth(second.value);
  });
  Operand first = use == Use::Condition ? Operand{truthy, left.span} : left;
  const auto replay = [&] {
    regions_.append(block);
    return second;
  };
  if (first.value.is<Boolean>() && second.value.is<Boolean>() && is_harmless(function_, block)) {
    return arithmetic_.combine(is_and ? Op::And : Op::Or, truthy, *replay().value.as<Boolean>());
  }
  return choose(node, goes_on, replay, [&] { return first; }, Use::Value);
}

Value Lowering::choose(const Node& node, const Boolean& test,
                       const std::function<Operand()>& if_true,
                       const std::function<Operand()>& if_false, Use use) {
  if (!test.code) return (test.known ? if_true : if_false)().value;
  Slot& result = memory_.new_slot(site(node, "choice"));
  const auto arm = [&](const std::function<Operand()>& produce) {
    return [&] {
      Operand given = produce();
      if (use == Use::Condition) given.value = truth(given.value);
      if (use != Use::Effect) memory_.store(result, given);
    };
  };
  branch(test, arm(if_true), arm(if_false));
  return use == Use::Effect ? Value{} : memory_.load(result, node);
}

Value Lowering::assignment(const Node& node, Use use) {
  const Node& target = node[0];
  if (target.kind == Kind::Array || target.kind == Kind::Object) {
    if (use == Use::Effect) {
      bind_source(target, node[1], false);
      return {};
    }
    const Operand whole = operand(node[1]);
    bind(target, whole, false);
    return whole.value;
  }
  const Reference place = reference(target);
  const auto assigned = [&](const Operand& value) {
    store(place, value);
    return value;
  };
  const auto replace = [&] { return assigned(operand(node[1])); };
  if (node.text.empty()) return replace().value;
  const Operand old{memory_.settle(load(place)), target.span};
  if (is_logical(node.text)) return logical(node, old, replace, use);
  return assigned({arithmetic_.binary(node.text, old, scalar(node[1])), node.span}).value;
}

Value Lowering::update(const Node& node) {
  const Reference place = reference(node[0]);
  const Number before = number({load(place), node[0].span});
  const Number after =
      arithmetic_.apply(Op::Add, before, {.known = node.text == "++" ? 1.0 : -1.0});
  store(place, {after, node.span});
  return node.kind == Kind::Prefix ? after : before;
}

}  // namespace cellwise::js
