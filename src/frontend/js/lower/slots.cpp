// Values that outlive a block: variables, the results of branches and calls, changing fields.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "frontend/js/lower/memory.hpp"

namespace cellwise::js {
namespace {

/// A variable that so far has only been given `undefined` or `null` is waiting for its real type.
bool needs_tag(unsigned types) {
  return !std::has_single_bit(types) || (types & (kUndefined | kNull)) != 0;
}

Identity* identity_of(const Value& value) {
  if (const auto* local = value.as<Local>()) return local->table;
  const auto* object = value.as<Object>();
  return object != nullptr ? object->record : nullptr;
}

std::span<const int> shape_of(const Local& array) {
  return std::span(array.table->extents).subspan(array.depth);
}

}  // namespace

Slot& Memory::new_slot(Lessons::Site site) {
  Slot& slot = slots_.emplace_back(Slot{.site = site, .id = copies_.allocate()});
  admit(slot, 0);
  return slot;
}

void Memory::admit(Slot& slot, unsigned types) {
  unsigned& known = lessons_.about(slot.site).types;
  if (slot.used && (types & ~known) != 0) lessons_.must_restart = true;
  known |= types;
  const auto provide = [&](int& variable, ir::Type type) {
    if (variable < 0) variable = builder_.variable(type);
  };
  if (known == kBoolean) provide(slot.boolean, ir::kBool);
  if (known == 0 || known == kBoolean || known == kReference) return;
  provide(slot.number, ir::kNumber);
  if (needs_tag(known)) provide(slot.tag, ir::kInt);
}

void Memory::store(Slot& slot, const Operand& operand) {
  Value value = operand.value;
  if (const auto* input = value.as<Input>()) {
    if (std::ssize(input->indices) >= parameter_of(*input).rank) value = settle(value);
  }
  admit(slot, value.types());
  slot.used = true;
  const unsigned types = lessons_.about(slot.site).types;
  if (types == kBoolean) return builder_.set(slot.boolean, arithmetic_.code(*value.as<Boolean>()));

  const auto* either = value.as<Either>();
  if (types != kReference) {
    const Value settled = settle(value);
    Number number{.known = std::numeric_limits<double>::quiet_NaN()};
    if (either != nullptr) {
      number = {either->number};
    } else if ((settled.types() & (kUndefined | kReference)) == 0) {
      number = arithmetic_.to_number({settled, operand.span});
    }
    builder_.set(slot.number, arithmetic_.code(number));
  }
  if (needs_tag(types)) {
    builder_.set(slot.tag, either != nullptr ? either->tag
                                             : builder_.integer(static_cast<int>(value.types())));
  }
  if (value.as_reference().types() == kReference) {
    store_reference(slot, {value.as_reference(), operand.span});
  }
}

Value Memory::load(Slot& slot, const Node& reader) {
  if (lessons_.about(slot.site).types == 0) admit(slot, kUndefined);
  slot.used = true;
  const unsigned types = lessons_.about(slot.site).types;
  if (types == kBoolean) return Boolean{builder_.get(slot.boolean)};
  if (types == kNumber) return Number{builder_.get(slot.number)};
  if (types == kReference) return slot.reference ? load_reference(slot, reader) : Value{};
  Either either{types, builder_.get(slot.tag), builder_.get(slot.number)};
  if (slot.reference) either.reference = std::make_shared<Value>(load_reference(slot, reader));
  return either;
}

void Memory::store_reference(Slot& slot, const Operand& operand) {
  const Operand given{hold(operand.value), operand.span};
  if (!slot.reference) slot.reference = allocate_like(given.value, slot, given.span);
  if (!has_same_form(*slot.reference, given.value)) {
    const std::string now = arithmetic_.describe(given.value);
    const std::string before = arithmetic_.describe(*slot.reference);
    if (now == before) {
      refuse(given.span, fmt::format("{} is chosen while the kernel runs", quote(given.span)),
             "Only numbers, arrays and objects can be. Use it inside each branch instead.");
    }
    refuse(given.span,
           fmt::format("{} is {}, where an earlier value is {}", quote(given.span), now, before),
           "The values that meet in one variable, result or '?:' must have one shape.");
  }
  if (const auto* input = given.value.as<Input>()) return store_input(slot, *input);
  if (identity_of(given.value) != nullptr) overwrite(*slot.reference, given);
}

void Memory::store_input(Slot& slot, const Input& input) {
  std::set<int>& parameters = lessons_.about(slot.site).parameters;
  const std::size_t before = parameters.size();
  parameters.insert(input.parameters.begin(), input.parameters.end());
  if (slot.chosen_input < 0) {
    slot.chosen_input = builder_.variable(ir::kInt);
    while (slot.indices.size() < input.indices.size()) {
      slot.indices.push_back(builder_.variable(ir::kInt));
    }
  } else if (parameters.size() > before) {
    lessons_.must_restart = true;
  }
  builder_.set(slot.chosen_input,
               input.chosen ? input.chosen : builder_.integer(input.parameters.front()));
  for (std::size_t i = 0; i < input.indices.size(); ++i) {
    builder_.set(slot.indices[i], input.indices[i]);
  }
}

Value Memory::load_reference(Slot& slot, const Node& reader) {
  if (!slot.reference->is<Input>()) return lend(*slot.reference, reader);
  const std::set<int>& parameters = lessons_.about(slot.site).parameters;
  Input input{{parameters.begin(), parameters.end()}};
  if (parameters.size() > 1) input.chosen = builder_.get(slot.chosen_input);
  for (const int index : slot.indices) input.indices.push_back(builder_.get(index));
  return input;
}

/// The copy lives for as long as its owner, though it is made at the first assignment.
Value Memory::allocate_like(const Value& model, const Slot& owner, Span span) {
  if (const auto* local = model.as<Local>()) {
    const std::span<const int> shape = shape_of(*local);
    const Local copy = new_table({shape.begin(), shape.end()}, local->table->storage, span);
    copy.table->id = owner.id;
    return copy;
  }
  const auto* object = model.as<Object>();
  if (object == nullptr) return model;
  std::vector<Field> fields;
  for (const Field& field : object->record->fields) {
    Slot& slot = new_slot(lessons_.site(owner.site, nullptr, field.name));
    copies_.backdate(slot.id, owner.id);
    fields.push_back({.name = field.name, .slot = &slot});
  }
  const Object copy = new_record(std::move(fields), object->record->is_list);
  copy.record->id = owner.id;
  return copy;
}

bool Memory::has_same_form(const Value& a, const Value& b) const {
  if (a.content.index() != b.content.index()) return false;
  if (const auto* local = a.as<Local>()) {
    return std::ranges::equal(shape_of(*local), shape_of(*b.as<Local>())) &&
           local->table->storage == b.as<Local>()->table->storage;
  }
  if (const auto* object = a.as<Object>()) {
    const Record& other = *b.as<Object>()->record;
    return object->record->fields.size() == other.fields.size() &&
           std::ranges::all_of(object->record->fields,
                               [&](const Field& field) { return other.find(field.name); });
  }
  if (const auto* input = a.as<Input>()) {
    const auto form = [&](const Input& each) {
      const ir::Parameter& array = parameter_of(each);
      return std::tuple(array.rank, array.element.components, array.boundary == Boundary::Flat,
                        each.indices.size());
    };
    return form(*input) == form(*b.as<Input>());
  }
  if (const auto* closure = a.as<Closure>()) {
    return closure->function == b.as<Closure>()->function &&
           closure->frame == b.as<Closure>()->frame;
  }
  if (const auto* builtin = a.as<Builtin>()) return builtin->path == b.as<Builtin>()->path;
  if (const auto* native = a.as<Native>()) return native->index == b.as<Native>()->index;
  return a.as<Text>()->text == b.as<Text>()->text;
}

void Memory::overwrite(const Value& to, const Operand& from) {
  Identity& target = *identity_of(to);
  const Identity& source = *identity_of(from.value);
  if (&target == &source) return;
  recall_loans(target);
  copies_.copy(source.id, target.id, from.span);
  if (const auto* local = to.as<Local>()) return copy_numbers(*local, *from.value.as<Local>());
  // Nothing is assigned between these loads and their stores, so no loan needs a real reader.
  static const Node no_reader;
  for (const Field& field : to.as<Object>()->record->fields) {
    const Field& given = *from.value.as<Object>()->record->find(field.name);
    store(*field.slot,
          {given.slot != nullptr ? load(*given.slot, no_reader) : given.value, from.span});
  }
}

Value Memory::lend(Value reference, const Node& reader) {
  Identity* identity = identity_of(reference);
  if (identity == nullptr) return reference;
  if (reader.span.source != nullptr && lessons_.snapshots.contains(&reader)) {
    Slot& snapshot = new_slot(lessons_.site(context, &reader, "snapshot"));
    store(snapshot, {std::move(reference), reader.span});
    return *snapshot.reference;
  }
  const Loan loan = std::make_shared<const Node*>(&reader);
  while (!identity->loans.empty() && identity->loans.back().expired()) identity->loans.pop_back();
  identity->loans.push_back(loan);
  // A row keeps the loan of its array alive.
  const auto attach = [&](Loan& held) {
    held = Loan(std::make_shared<std::pair<Loan, Loan>>(held, loan), loan.get());
  };
  auto* local = std::get_if<Local>(&reference.content);
  attach(local != nullptr ? local->loan : std::get<Object>(reference.content).loan);
  return reference;
}

void Memory::recall_loans(Identity& identity) {
  for (const auto& weak : std::exchange(identity.loans, {})) {
    const Loan loan = weak.lock();
    if (loan && lessons_.snapshots.insert(*loan).second) lessons_.must_restart = true;
  }
}

}  // namespace cellwise::js
