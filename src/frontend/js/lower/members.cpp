// `object.name` and `array[index]`, read and assigned to.

#include <fmt/format.h>

#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {
namespace {

/// gpu.js lets a vector's elements be named as colour channels.
std::optional<Number> channel_index(const std::string& name) {
  const std::size_t index = name.size() == 1 ? std::string_view("rgba").find(name) : name.npos;
  if (index == std::string_view::npos) return std::nullopt;
  return Number{.known = static_cast<double>(index)};
}

bool is_unset(const Value& value) { return (value.types() & ~(kUndefined | kNull)) == 0; }

}  // namespace

std::string Lowering::key_name(const Operand& key) const {
  if (const auto* text = key.value.as<Text>()) return text->text;
  const auto* number = key.value.as<Number>();
  if (number == nullptr || number->code) {
    refuse(key.span, fmt::format("the key {} is not a constant", quote(key.span)),
           "Only an array takes a computed index.");
  }
  return fmt::format("{}", number->known);
}

Operand Lowering::dereference(const Operand& object) {
  // `undefined` is left out: it is mostly a variable that every branch has since assigned to.
  const auto* either = object.value.as<Either>();
  if (either != nullptr && either->reference && (either->types & ~kUndefined) != kReference) {
    builder_.fault(builder_.op(ir::Op::Ne, {either->tag, builder_.integer(kReference)}),
                   fmt::format("{}: {} is not an array or object here", locate(object.span),
                               quote(object.span)),
                   either->tag);
  }
  return {object.value.as_reference(), object.span};
}

Number Lowering::index(const Operand& key) {
  if (key.value.is<Boolean, Nothing>()) {
    refuse(key.span,
           fmt::format("{} is {}, which is no index", quote(key.span),
                       arithmetic_.describe(key.value)),
           "Use a number, as in 'test ? 1 : 0'.");
  }
  return number(key);
}

Value Lowering::member(const Operand& given, const Operand& key, const Node& reader) {
  const Operand object = dereference(given);
  if (Memory::is_array(object.value) && !key.value.is<Text>()) {
    return memory_.element(object.value, index(key), reader);
  }
  if (is_unset(object.value) && object.value.is<Either>()) {
    // A later round of a loop may see an array or object here, which the next attempt will know.
    if (!postponed_refusal_) postponed_refusal_ = [=, this] { refuse_property(object, key); };
    return object.value;
  }
  if (object.value.types() == kReference) {
    if (std::optional<Value> value = property(object.value, key_name(key), reader)) return *value;
  }
  refuse_property(object, key);
}

std::optional<Value> Lowering::property(const Value& object, const std::string& name,
                                        const Node& reader) {
  if (const auto* builtin = object.as<Builtin>()) {
    return builtin_property(builtin->path, name, reader);
  }
  if (!Memory::is_array(object)) {
    const auto* sample = object.sample().as<Object>();
    if (object.is<Choice>() && sample != nullptr && sample->record->find(name) != nullptr) {
      return memory_.dispatch(*object.as<Choice>(), reader,
                              [&](const Value& option) { return *property(option, name, reader); });
    }
    return object.is<Object>() ? memory_.field(*object.as<Object>(), name, reader) : std::nullopt;
  }
  if (name == "length") return memory_.length(object);
  const std::optional<Number> channel = channel_index(name);
  return channel ? std::optional(memory_.element(object, *channel, reader)) : std::nullopt;
}

void Lowering::refuse_property(const Operand& object, const Operand& key) const {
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
    names = builtin_properties(builtin->path);
    fix = builtin->path == "this.constants" ? "Give the kernel a constant of that name."
                                            : fmt::format("It has {}.", fmt::join(names, ", "));
  } else if (Memory::is_array(object.value)) {
    names = {"length"};
    fix = "Pick an element by its index, as in '[0]'.";
  } else if (const auto* record = object.value.as<Object>()) {
    for (const Field& field : record->record->fields) names.push_back(field.name);
  }
  refuse(key.span, fmt::format("{} has no '{}'", subject, name), suggest(name, names, fix));
}

Lowering::Reference Lowering::reference(const Node& target) {
  if (target.kind == Kind::Name) return {target};
  Operand object = operand(target[0]);
  if (target.text == "?." && object.value.is<Either>()) {
    refuse(target.span, "'?.' needs to know before the kernel runs whether there is a value",
           "Test for it with 'if' or '?:'.");
  }
  if (target.text == "?." && object.value.is<Nothing>()) return {target, object};
  return {target, std::move(object), scalar(target[1])};
}

Value Lowering::load(const Reference& reference) {
  const Node& node = reference.node;
  if (node.kind == Kind::Name) return load_name(node);
  if (node.text == "?." && reference.object.value.is<Nothing>()) return Nothing{};
  return member(reference.object, reference.key, node);
}

void Lowering::store(const Reference& reference, const Operand& value) {
  const Node& node = reference.node;
  if (node.kind == Kind::Name) return assign(node, value);
  const Operand object = dereference(reference.object);
  const Operand& key = reference.key;
  if (const auto* choice = object.value.as<Choice>()) {
    memory_.dispatch(*choice, node, [&](const Value& option) {
      store({node, {option, object.span}, key}, value);
      return Value{};
    });
    return;
  }
  if (Memory::is_array(object.value)) {
    const std::optional<Number> position =
        key.value.is<Text>() ? channel_index(key_name(key)) : index(key);
    if (position) return memory_.set_element(object, *position, value, node.span);
  } else if (object.value.is<Object>()) {
    return memory_.set_field(object, key_name(key), value, node.span);
  }
  refuse(node.span,
         fmt::format("cannot assign to {}, since {} is {}", quote(node.span), quote(object.span),
                     arithmetic_.describe(object.value)),
         "Keep the value in a variable of your own.");
}

}  // namespace cellwise::js
