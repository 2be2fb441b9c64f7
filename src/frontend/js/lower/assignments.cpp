#include "frontend/js/lower/assignments.hpp"

#include <algorithm>
#include <utility>

namespace cellwise::js {

Place Assignments::place(const Node& target) {
  if (target.kind == Kind::Name) return {target};
  Operand object = operands_.evaluate(target[0]);
  if (target.text == "?." && object.value.is<Tagged>()) {
    refuse(target.span, "'?.' needs to know before the kernel runs whether there is a value",
           "Test for it with 'if' or '?:'.");
  }
  if (target.text == "?." && object.value.is<Nullish>()) return {target, object};
  return {target, std::move(object), operands_.scalar(target[1])};
}

Value Assignments::load(const Place& place) {
  const Node& node = place.node;
  if (node.kind == Kind::Name) return variables_.load(node);
  if (node.text == "?." && place.object.value.is<Nullish>()) return Nullish{};
  return members_.read(place.object, place.key, node);
}

void Assignments::store(const Place& place, const Operand& value) {
  if (place.node.kind == Kind::Name) return variables_.assign(place.node, value);
  members_.write(place.object, place.key, value, place.node);
}

/// `[a, b] = [b, a]` makes no array, so each value keeps its own type.
void Assignments::bind_source(const Node& pattern, const Node& source, bool declares) {
  const auto is_rest = [](const Node* part) {
    return part != nullptr && part->kind == Kind::Spread;
  };
  if (pattern.kind != Kind::Array || source.kind != Kind::Array ||
      std::ranges::any_of(pattern.children, is_rest)) {
    return bind(pattern, operands_.evaluate(source), declares);
  }
  std::vector<Operand> values = operands_.evaluate_list(source.children, source);
  values.resize(std::max(values.size(), pattern.children.size()), {Nullish{}, source.span});
  for (std::size_t i = 0; i < pattern.children.size(); ++i) {
    if (pattern.children[i] != nullptr) bind(pattern[i], values[i], declares);
  }
}

void Assignments::bind(const Node& pattern, const Operand& given, bool declares) {
  const frontend::Budget::Step step(budget_, pattern.span);
  switch (pattern.kind) {
    case Kind::Name:
      return declares ? variables_.initialize(pattern, given) : variables_.assign(pattern, given);
    case Kind::Member: return store(place(pattern), given);
    case Kind::Array: return bind_elements(pattern, given, declares);
    case Kind::Assign: {
      const Value missing = arithmetic_.binary("===", given, {Nullish{}});
      const Value value = control_.choose(
          pattern, *missing.as<Boolean>(), [&] { return operands_.evaluate(pattern[1]); },
          [&] { return given; }, Use::Value);
      return bind(pattern[0], {value, given.span}, declares);
    }
    default: return bind_properties(pattern, given, declares);
  }
}

void Assignments::bind_elements(const Node& pattern, const Operand& array, bool declares) {
  for (int i = 0; i < std::ssize(pattern.children); ++i) {
    const Node* part = pattern.children[i];
    if (part == nullptr) continue;
    if (part->kind == Kind::Spread) {
      std::vector<Operand> rest = arrays_.elements(array, *part);
      rest.erase(rest.begin(), rest.begin() + std::min<std::ptrdiff_t>(i, std::ssize(rest)));
      bind((*part)[0], {arrays_.create(rest, sites_.of(part), part->span), part->span}, declares);
    } else {
      const Operand index{Number{.known = static_cast<double>(i)}, part->span};
      bind(*part, {members_.read(array, index, *part), part->span}, declares);
    }
  }
}

void Assignments::bind_properties(const Node& pattern, const Operand& given, bool declares) {
  for (const Node* part : pattern.children) {
    if (part->kind == Kind::Spread) {
      refuse(part->span, "cannot gather the rest of an object", "Name each member.");
    }
    const Operand key = operands_.evaluate((*part)[0]);
    const Node& target = (*part)[1];
    const Value value = target.kind == Kind::Assign
                            ? members_.property(given.value.as_reference(), key_name(key), *part)
                                  .value_or(Nullish{})
                            : members_.read(given, key, *part);
    bind(target, {value, part->span}, declares);
  }
}

}  // namespace cellwise::js
