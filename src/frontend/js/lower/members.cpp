#include "frontend/js/lower/members.hpp"

#include <fmt/format.h>

namespace cellwise::js {
namespace {

/// gpu.js lets a vector's elements be named as colour channels.
std::optional<Number> channel_index(const std::string& name) {
  const std::size_t index = name.size() == 1 ? std::string_view("rgba").find(name) : name.npos;
  if (index == std::string_view::npos) return std::nullopt;
  return Number{.known = static_cast<double>(index)};
}

/// Whether the value can only be `undefined` or `null`.
bool is_unset(const Value& value) { return (value.types() & ~(kUndefined | kNull)) == 0; }

}  // namespace

std::string key_name(const Operand& key) {
  if (const auto* text = key.value.as<Text>()) return text->text;
  const auto* number = key.value.as<Number>();
  if (number == nullptr || number->code) {
    refuse(key.span, fmt::format("the key {} is not a constant", quote(key.span)),
           "Only an array takes a computed index.");
  }
  return fmt::format("{}", number->known);
}

Number Members::to_index(const Operand& key) {
  if (key.value.is<Boolean, Nullish>()) {
    refuse(key.span,
           fmt::format("{} is {}, which is no index", quote(key.span),
                       arithmetic_.describe(key.value)),
           "Use a number, as in 'test ? 1 : 0'.");
  }
  return operands_.to_number(key);
}

Value Members::read(const Operand& given, const Operand& key, const Node& reader) {
  const Operand object = heap_.dereference(given);
  if (is_array(object.value) && !key.value.is<Text>()) {
    return arrays_.element(object.value, to_index(key), reader);
  }
  if (is_unset(object.value) && object.value.is<Tagged>()) {
    // A later iteration of a loop may see an array or object here. The next attempt will know.
    if (!postponed_) postponed_ = {object, key};
    return object.value;
  }
  if (object.value.types() == kReference) {
    if (std::optional<Value> value = property(object.value, key_name(key), reader)) return *value;
  }
  refuse_property(object, key);
}

std::optional<Value> Members::property(const Value& object, const std::string& name,
                                       const Node& reader) {
  if (const auto* builtin = object.as<Builtin>()) {
    return globals_.builtin_property(builtin->path, name, reader);
  }
  if (!is_array(object)) {
    const auto* first = object.representative().as<Object>();
    if (object.is<Choice>() && first != nullptr && first->record->find(name) != nullptr) {
      return slots_.dispatch(*object.as<Choice>(), reader,
                             [&](const Value& option) { return *property(option, name, reader); });
    }
    return object.is<Object>() ? arrays_.field(*object.as<Object>(), name, reader) : std::nullopt;
  }
  if (name == "length") return arrays_.length(object);
  const std::optional<Number> channel = channel_index(name);
  return channel ? std::optional(arrays_.element(object, *channel, reader)) : std::nullopt;
}

void Members::write(const Operand& given, const Operand& key, const Operand& value,
                    const Node& node) {
  const Operand object = heap_.dereference(given);
  if (const auto* choice = object.value.as<Choice>()) {
    slots_.dispatch(*choice, node, [&](const Value& option) {
      write({option, object.span}, key, value, node);
      return Value{};
    });
    return;
  }
  if (is_array(object.value)) {
    const std::optional<Number> position =
        key.value.is<Text>() ? channel_index(key_name(key)) : to_index(key);
    if (position) return arrays_.set_element(object, *position, value, node.span);
  } else if (object.value.is<Object>()) {
    return arrays_.set_field(object, key_name(key), value, node.span);
  }
  refuse(node.span,
         fmt::format("cannot assign to {}, since {} is {}", quote(node.span), quote(object.span),
                     arithmetic_.describe(object.value)),
         "Keep the value in a variable of your own.");
}

void Members::check_postponed() const {
  if (postponed_) refuse_property(postponed_->object, postponed_->key);
}

void Members::refuse_property(const Operand& object, const Operand& key) const {
  const std::string subject = quote(object.span);
  const std::string description = arithmetic_.describe(object.value);

  const std::string_view unset_fix = "Give it a first value of the right shape, such as '[0, 0]'.";
  if (!key.value.is<Text>()) {
    refuse(
        object.span, fmt::format("{} is {}, and cannot be indexed", subject, description),
        is_unset(object.value) ? unset_fix : "Remove an index, or pass an array with more axes.");
  }
  const std::string& name = key.value.as<Text>()->text;
  std::vector<std::string> names;
  std::string fix(is_unset(object.value) ? unset_fix : fmt::format("It is {}.", description));
  if (const auto* builtin = object.value.as<Builtin>()) {
    names = globals_.builtin_properties(builtin->path);
    fix = builtin->path == "this.constants" ? "Give the kernel a constant of that name."
                                            : fmt::format("It has {}.", fmt::join(names, ", "));
  } else if (is_array(object.value)) {
    names = {"length"};
    fix = "Pick an element by its index, as in '[0]'.";
  } else if (const auto* record = object.value.as<Object>()) {
    for (const Field& field : record->record->fields) names.push_back(field.name);
  }
  refuse(key.span, fmt::format("{} has no '{}'", subject, name), suggest(name, names, fix));
}

}  // namespace cellwise::js
