#include "frontend/js/lower/literals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/js/lower/members.hpp"

namespace cellwise::js {
namespace {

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

Value Literals::array(const Node& node) {
  const std::vector<int> shape = literal_shape(node);
  std::vector<Operand> leaves;
  const std::function<void(const Node&, std::size_t)> gather = [&](const Node& row, auto axis) {
    if (axis + 1 < shape.size()) {
      for (const Node* inner : row.children) gather(*inner, axis + 1);
      return;
    }
    for (const Operand& leaf : operands_.evaluate_list(row.children, row)) {
      leaves.push_back({heap_.copy_if_vector(inputs_.read_pending(leaf.value)), leaf.span});
    }
  };
  gather(node, 0);
  return arrays_.create(leaves, sites_.of(&node), node.span, shape);
}

Value Literals::object(const Node& node) {
  std::vector<Field> fields;
  std::map<std::string, std::size_t> positions;
  const auto add = [&](const Node& part, const std::string& name, const Value& value) {
    Field field{name, heap_.copy_if_vector(value)};
    if (program_.assigned_properties.contains(name)) {
      field.slot = &slots_.create(sites_.of(&part, name));
      slots_.store(*field.slot, {std::exchange(field.value, {}), part.span});
    }
    const auto [entry, is_new] = positions.try_emplace(name, fields.size());
    (is_new ? fields.emplace_back() : fields[entry->second]) = std::move(field);
  };
  const auto so_far = [&](const std::string& name, const Node& reader) -> Value {
    if (!positions.contains(name)) return Nullish{};
    const Field& field = fields[positions.at(name)];
    return field.slot != nullptr ? slots_.load(*field.slot, reader) : field.value;
  };
  for (const Node* part : node.children) {
    const Operand first = operands_.evaluate((*part)[0]);
    if (part->kind == Kind::Property) {
      add(*part, key_name(first), evaluator_.evaluate((*part)[1], Use::Value));
    } else if (const auto* object = first.value.as_reference().as<Object>()) {
      // Spreading `null`, `undefined` or `false` adds nothing.
      const Boolean is_there = control_.presence(first);
      const Site context = sites_.context();
      for (const Field& field : object->record->fields) {
        const frontend::Budget::Step step(budget_, part->span);
        sites_.set_context(sites_.within(context, part, field.name));
        const Value value = control_.choose(
            *part, is_there,
            [&] { return Operand{*arrays_.field(*object, field.name, *part), part->span}; },
            [&] { return Operand{so_far(field.name, *part), part->span}; }, Use::Value);
        sites_.set_context(context);
        add(*part, field.name, value);
      }
    } else if (!first.value.is<Nullish, Boolean>()) {
      refuse(first.span, fmt::format("cannot spread {}", quote(first.span)), "Name each member.");
    }
  }
  const Object made = heap_.new_record(std::move(fields), false, sites_.of(&node));
  made.record->loop_depth = slots_.loop_depth();
  return made;
}

}  // namespace cellwise::js
