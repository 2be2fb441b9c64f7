#include "frontend/js/values/slots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "ir/expr.hpp"

namespace cellwise::js {
namespace {

/// The reader of a value that is used up at once, and so never needs a snapshot.
const Node kNoReader;

/// In JavaScript each iteration has variables of its own, and here all share one set. So a closure
/// that captures any is valid only until the iteration ends.
constexpr std::int32_t kLasting = 0, kThisIteration = 1, kExpired = 2;

/// A slot that has held only `undefined` or `null` has a tag too, since another type will follow.
bool needs_tag(unsigned types) {
  return !std::has_single_bit(types) || (types & (kUndefined | kNull)) != 0;
}

Identity* identity_of(const Value& value) {
  if (const auto* local = value.as<Local>()) return local->table;
  const auto* object = value.as<Object>();
  return object != nullptr ? object->record : nullptr;
}

bool is_same_function_or_text(const Value& a, const Value& b) {
  if (a.content.index() != b.content.index()) return false;
  if (const auto* closure = a.as<Closure>())
    return closure->function == b.as<Closure>()->function &&
           closure->frame == b.as<Closure>()->frame;
  if (const auto* builtin = a.as<Builtin>()) return builtin->path == b.as<Builtin>()->path;
  if (const auto* native = a.as<Native>()) return native->index == b.as<Native>()->index;
  return !a.as<Text>()->tag && !b.as<Text>()->tag && a.as<Text>()->text == b.as<Text>()->text;
}

/// Whether `row` is a part of an argument with as many axes of numbers as the local array `table`.
bool fits_table(const Shape& row, const Shape& table) {
  if (row.kind != Shape::Kind::Input || table.kind != Shape::Kind::Table) return false;
  const int axes = row.input.rank - row.input.indices + (row.input.components > 1 ? 1 : 0);
  return axes == std::ssize(table.extents);
}

[[noreturn]] void refuse_sharing(const CopyCheck::Hazard& hazard) {
  refuse(hazard.write,
         fmt::format("changing {} might also change what it was shared with at {}",
                     quote(hazard.write), locate(hazard.copy)),
         "An array or object that is made in a loop or a branch, or a row of an array, cannot be "
         "both shared and changed. Use a copy, as in '[...array]' or '{...object}'.");
}

}  // namespace

Slot& Slots::create(Site site) {
  Slot& slot =
      slots_.emplace_back(Slot{.site = site, .loop_depth = loop_depth(), .id = copies_.allocate()});
  widen(slot, 0);
  prepare_reference(slot);
  return slot;
}

void Slots::widen(Slot& slot, unsigned types) {
  unsigned& known = inferences_.about(slot.site).types;
  if (slot.used && (types & ~known) != 0) inferences_.must_restart = true;
  known |= types;
  const auto declare = [&](int& variable, ir::Type type) {
    if (variable < 0) variable = builder_.variable(type);
  };
  if (known == kBoolean) declare(slot.boolean, ir::kBool);
  if (known == 0 || known == kBoolean || known == kReference) return;
  declare(slot.number, ir::kNumber);
  if (needs_tag(known)) declare(slot.tag, ir::kInt32);
}

void Slots::store(Slot& slot, const Operand& operand) {
  Value value = operand.value;
  if (const auto* input = value.as<Input>()) {
    if (std::ssize(input->indices) >= inputs_.parameter_of(*input).rank) {
      value = inputs_.read_pending(value);
    }
  }
  widen(slot, value.types());
  slot.used = true;
  const unsigned types = inferences_.about(slot.site).types;
  if (types == kBoolean) return builder_.set(slot.boolean, arithmetic_.code(*value.as<Boolean>()));

  const auto* tagged = value.as<Tagged>();
  if (types != kReference) {
    const Value scalar = inputs_.read_pending(value);
    if (scalar.is<Number>()) slot.is_from_booleans |= scalar.as<Number>()->is_from_booleans;
    Number number{.known = std::numeric_limits<double>::quiet_NaN()};
    if (tagged != nullptr) {
      number = {tagged->number};
    } else if ((scalar.types() & (kUndefined | kReference)) == 0) {
      number = arithmetic_.to_number({scalar, operand.span});
    }
    builder_.set(slot.number, arithmetic_.code(number));
  }
  if (needs_tag(types)) {
    builder_.set(slot.tag, tagged != nullptr ? tagged->tag
                                             : builder_.integer(static_cast<int>(value.types())));
  }
  if (value.as_reference().types() == kReference) {
    store_reference(slot, {value.as_reference(), operand.span});
  }
}

Value Slots::load(Slot& slot, const Node& reader) {
  if (inferences_.about(slot.site).types == 0) widen(slot, kUndefined);
  slot.used = true;
  const unsigned types = inferences_.about(slot.site).types;
  if (types == kBoolean) return Boolean{builder_.get(slot.boolean)};
  if (types == kNumber)
    return Number{.code = builder_.get(slot.number),
                  .may_be_boolean = slot.is_from_booleans,
                  .is_from_booleans = slot.is_from_booleans};
  const std::optional<Value> reference = load_reference(slot, reader);
  if (types == kReference) return reference.value_or(Value{});
  Tagged tagged{types, builder_.get(slot.tag), builder_.get(slot.number)};
  if (reference) tagged.reference = std::make_shared<Value>(*reference);
  return tagged;
}

Shape Slots::shape_of(const Value& value) const {
  Shape shape;
  if (const auto* local = value.as<Local>()) {
    const std::span<const int> extents = local->array.extents;
    shape = {Shape::Kind::Table, {extents.begin(), extents.end()}, local->table->storage};
  } else if (const auto* object = value.as<Object>()) {
    shape.kind = object->record->is_list ? Shape::Kind::List : Shape::Kind::Record;
    for (const Field& field : object->record->fields) shape.fields.push_back(field.name);
    if (!object->record->is_list) std::ranges::sort(shape.fields);
  } else if (const auto* input = value.as<Input>()) {
    const ir::Parameter& array = inputs_.parameter_of(*input);
    shape.kind = Shape::Kind::Input;
    shape.input = {static_cast<int>(input->indices.size()), array.rank, array.element.components,
                   array.boundary == Boundary::Flat};
  }
  return shape;
}

void Slots::prepare_reference(Slot& slot) {
  const SlotFacts& facts = inferences_.about(slot.site);
  if (!facts.shape || slot.chosen >= 0) return;
  const Shape& shape = *facts.shape;
  slot.chosen = builder_.variable(ir::kInt32);
  if (shape.kind == Shape::Kind::Other) slot.lifetime = builder_.variable(ir::kInt32);
  if (shape.kind == Shape::Kind::Input) {
    while (std::ssize(slot.indices) < shape.input.indices) {
      slot.indices.push_back(builder_.variable(ir::kInt32));
    }
  }
  if (shape.kind == Shape::Kind::Input || shape.kind == Shape::Kind::Other || facts.hazard) return;

  std::vector<Field> fields;
  for (const std::string& name : shape.fields) {
    fields.push_back({.name = name, .slot = &create(sites_.within(slot.site, nullptr, name))});
    copies_.allocate_with(fields.back().slot->id, slot.id);
  }
  slot.copy =
      shape.kind == Shape::Kind::Table
          ? Value(heap_.new_table(shape.extents, shape.storage, kNoSite, {}))
          : Value(heap_.new_record(std::move(fields), shape.kind == Shape::Kind::List, kNoSite));
  // The copy lives for as long as the slot, though it is allocated at the first assignment.
  identity_of(*slot.copy)->id = slot.id;
}

void Slots::store_reference(Slot& slot, const Operand& operand) {
  if (const auto* choice = operand.value.as<Choice>()) {
    dispatch(*choice, kNoReader, [&](const Value& option) {
      store_reference(slot, {option, operand.span});
      return Value{};
    });
    return;
  }
  Operand given{heap_.copy_if_vector(operand.value), operand.span};
  SlotFacts& facts = inferences_.about(slot.site);
  // The length of an argument's row is known only at run time, so where a row and a table meet,
  // the slot takes the table's shape.
  if (facts.shape && fits_table(shape_of(given.value), *facts.shape)) {
    given.value = heap_.copy_row(given, *facts.shape);
  } else if (facts.shape && fits_table(*facts.shape, shape_of(given.value))) {
    facts.shape = shape_of(given.value);
    facts.description = arithmetic_.describe(given.value);
    facts.targets.clear();
    inferences_.must_restart = true;
    // The rest of this attempt needs the variables of that shape too.
    slot.chosen = -1;
  }
  if (!facts.shape) {
    facts.shape = shape_of(given.value);
    facts.description = arithmetic_.describe(given.value);
  } else if (facts.shape != shape_of(given.value)) {
    refuse(given.span,
           fmt::format("{} is {}, where another value is {}", quote(given.span),
                       arithmetic_.describe(given.value), facts.description),
           "The values that meet in one variable, result or '?:' must have one shape.");
  }
  prepare_reference(slot);

  if (slot.copy) return overwrite(*slot.copy, given);
  if (facts.shape->kind == Shape::Kind::Other) return store_function(slot, given);
  const auto point_at = [&](const std::vector<int>& targets, ir::Value chosen) {
    const std::size_t before = facts.targets.size();
    facts.targets.insert(targets.begin(), targets.end());
    if (facts.targets.size() > before && slot.was_loaded) inferences_.must_restart = true;
    builder_.set(slot.chosen, chosen ? chosen : builder_.integer(targets.front()));
  };
  if (const auto* input = given.value.as<Input>()) {
    for (std::size_t i = 0; i < input->indices.size(); ++i) {
      builder_.set(slot.indices[i], input->indices[i]);
    }
    return point_at(input->parameters, input->chosen);
  }
  const Identity& target = *identity_of(given.value);
  const bool is_row = given.value.is<Local>() && given.value.as<Local>()->array.row;
  if (target.site == kNoSite || is_row || copies_.is_reallocated_during(target.id, slot.id)) {
    refuse_sharing(*facts.hazard);
  }
  point_at({target.site}, {});
}

void Slots::store_function(Slot& slot, const Operand& given) {
  auto known = std::ranges::find_if(slot.functions, [&](const Value& function) {
    return is_same_function_or_text(function, given.value);
  });
  if (known == slot.functions.end()) {
    if (slot.was_loaded || (!slot.functions.empty() && given.value.is<Text>())) {
      refuse(given.span,
             fmt::format("{} cannot be chosen while the kernel runs", quote(given.span)),
             "Keep a number that says which one is meant, and test that.");
    }
    known = slot.functions.insert(known, given.value);
  }
  builder_.set(slot.chosen, builder_.integer(static_cast<int>(known - slot.functions.begin())));

  const auto* closure = given.value.as<Closure>();
  const int depth = closure != nullptr ? std::min(closure->loop_depth, loop_depth()) : 0;
  for (int loop = slot.loop_depth; loop < depth; ++loop) expiring_[loop].push_back(&slot);
  ir::Expr lifetime(builder_,
                    builder_.integer(depth > slot.loop_depth ? kThisIteration : kLasting));
  if (closure != nullptr && closure->is_expired)
    lifetime = select(lifetime.like(closure->is_expired), lifetime.like(kExpired), lifetime);
  builder_.set(slot.lifetime, lifetime);
}

void Slots::iteration(const std::function<void()>& body) {
  expiring_.emplace_back();
  body();
  for (const Slot* slot : flow_.is_reachable() ? expiring_.back() : std::vector<Slot*>()) {
    const ir::Expr lifetime(builder_, builder_.get(slot->lifetime));
    builder_.set(slot->lifetime, select(equal(lifetime, kLasting), lifetime, kExpired));
  }
  expiring_.pop_back();
}

std::optional<Value> Slots::load_reference(Slot& slot, const Node& reader) {
  const SlotFacts& facts = inferences_.about(slot.site);
  slot.was_loaded = true;
  if (slot.copy) return borrow(*slot.copy, reader);
  if (facts.shape && facts.shape->kind == Shape::Kind::Input) {
    Input input{{facts.targets.begin(), facts.targets.end()}};
    if (facts.targets.size() > 1) input.chosen = builder_.get(slot.chosen);
    for (const int index : slot.indices) input.indices.push_back(builder_.get(index));
    return input;
  }
  std::map<int, Value> options;
  for (Value function : slot.functions) {
    auto* closure = std::get_if<Closure>(&function.content);
    if (closure != nullptr && closure->loop_depth > 0)
      closure->is_expired = equal(ir::Expr(builder_, builder_.get(slot.lifetime)), kExpired);
    options.emplace(options.size(), std::move(function));
  }
  for (const Site site : facts.targets) {
    const Value* target = heap_.find(site);
    if (target == nullptr) continue;
    const auto* object = target->as<Object>();
    if (object != nullptr && !regions_.is_open(object->record->region)) {
      refuse_sharing(*facts.hazard);
    }
    options.emplace(site, *target);
  }
  if (options.size() < 2) {
    return options.empty() ? std::nullopt : std::optional(options.begin()->second);
  }
  return Choice{builder_.get(slot.chosen),
                std::make_shared<std::map<int, Value>>(std::move(options))};
}

Value Slots::dispatch(const Choice& choice, const Node& node,
                      const std::function<Value(const Value&)>& use) {
  const Site outer = sites_.context();
  Slot* result = &node != &kNoReader ? &create(sites_.of(&node, "outcome")) : nullptr;
  for (const auto& [key, option] : *choice.options) {
    const ir::Value is_chosen = equal(ir::Expr(builder_, choice.chosen), key);
    sites_.set_context(sites_.within(outer, &node, fmt::format("option {}", key)));
    flow_.branch(is_chosen, [&, &option = option] {
      const Value outcome = use(option);
      if (result != nullptr) store(*result, {outcome, node.span});
    });
  }
  sites_.set_context(outer);
  return result != nullptr ? load(*result, node) : Value{};
}

void Slots::overwrite(const Value& to, const Operand& from) {
  Identity& target = *identity_of(to);
  const Identity& source = *identity_of(from.value);
  if (&target == &source) return;
  const frontend::Budget::Step step(budget_, from.span);
  // A reference that is still live expects the old contents, so it needs a snapshot.
  for (const auto& weak : std::exchange(target.borrows, {})) {
    const Borrow token = weak.lock();
    if (token && inferences_.snapshots.insert(*token).second) inferences_.must_restart = true;
  }
  copies_.copy(source.id, target.id, from.span);
  if (const auto* local = to.as<Local>()) {
    return local_arrays_.copy(local->array, from.value.as<Local>()->array);
  }
  for (const Field& field : to.as<Object>()->record->fields) {
    const Field& given = *from.value.as<Object>()->record->find(field.name);
    store(*field.slot,
          {given.slot != nullptr ? load(*given.slot, kNoReader) : given.value, from.span});
  }
}

Value Slots::borrow(Value reference, const Node& reader) {
  Identity* identity = identity_of(reference);
  if (identity == nullptr || &reader == &kNoReader) return reference;
  if (inferences_.snapshots.contains(&reader)) {
    Slot& snapshot = create(sites_.of(&reader, "snapshot"));
    store(snapshot, {std::move(reference), reader.span});
    return load(snapshot, kNoReader);
  }
  const Borrow token = std::make_shared<const Node*>(&reader);
  while (!identity->borrows.empty() && identity->borrows.back().expired()) {
    identity->borrows.pop_back();
  }
  identity->borrows.push_back(token);
  auto* local = std::get_if<Local>(&reference.content);
  Borrow& held = local != nullptr ? local->borrow : std::get<Object>(reference.content).borrow;
  // A row also keeps the token of its whole array alive.
  held = Borrow(std::make_shared<std::pair<Borrow, Borrow>>(held, token), token.get());
  return reference;
}

void Slots::check_copies() {
  const std::map<CopyCheck::Id, CopyCheck::Hazard> hazards = copies_.find_hazards();
  for (const Slot& slot : slots_) {
    const auto hazard = hazards.find(slot.id);
    if (hazard == hazards.end()) continue;
    inferences_.about(slot.site).hazard = hazard->second;
    inferences_.snapshots.clear();
    inferences_.must_restart = true;
  }
  if (!hazards.empty() && !inferences_.must_restart) refuse_sharing(hazards.begin()->second);
}

}  // namespace cellwise::js
