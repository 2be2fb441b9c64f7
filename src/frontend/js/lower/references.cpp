// Slots that hold arrays, objects and functions.
//
// A slot keeps its own copy of an array or object, which lets `z = square(z)` stay in registers.
// Where CopyCheck finds that a copy might show, the slot instead points at one of the originals.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/js/lower/memory.hpp"
#include "ir/expr.hpp"

namespace cellwise::js {
namespace {

/// For loads whose value is used up at once, and so never needs a snapshot.
const Node kNoReader;

Identity* identity_of(const Value& value) {
  if (const auto* local = value.as<Local>()) return local->table;
  const auto* object = value.as<Object>();
  return object != nullptr ? object->record : nullptr;
}

bool is_same_thing(const Value& a, const Value& b) {
  if (a.content.index() != b.content.index()) return false;
  if (const auto* closure = a.as<Closure>()) return *closure == *b.as<Closure>();
  if (const auto* builtin = a.as<Builtin>()) return builtin->path == b.as<Builtin>()->path;
  if (const auto* native = a.as<Native>()) return native->index == b.as<Native>()->index;
  return !a.as<Text>()->tag && !b.as<Text>()->tag && a.as<Text>()->text == b.as<Text>()->text;
}

/// Whether `row` is a part of an argument with as many axes of numbers as the local array `table`.
bool can_become(const Form& row, const Form& table) {
  if (row.kind != Form::Kind::Input || table.kind != Form::Kind::Table) return false;
  const int axes = row.numbers[1] - row.numbers[0] + (row.numbers[2] > 1 ? 1 : 0);
  return axes == std::ssize(table.numbers);
}

[[noreturn]] void refuse_sharing(const CopyCheck::Hazard& hazard) {
  refuse(hazard.write,
         fmt::format("changing {} might also change what it was shared with at {}",
                     quote(hazard.write), locate(hazard.copy)),
         "An array or object that is made in a loop or a branch, or a row of an array, cannot be "
         "both shared and changed. Use a copy, as in '[...array]' or '{...object}'.");
}

}  // namespace

Form Memory::form_of(const Value& value) const {
  Form form;
  if (const auto* local = value.as<Local>()) {
    const std::vector<int>& extents = local->table->extents;
    form = {
        Form::Kind::Table, {extents.begin() + local->depth, extents.end()}, local->table->storage};
  } else if (const auto* object = value.as<Object>()) {
    form.kind = object->record->is_list ? Form::Kind::List : Form::Kind::Record;
    for (const Field& field : object->record->fields) form.fields.push_back(field.name);
    if (!object->record->is_list) std::ranges::sort(form.fields);
  } else if (const auto* input = value.as<Input>()) {
    const ir::Parameter& array = parameter_of(*input);
    form = {Form::Kind::Input,
            {static_cast<int>(input->indices.size()), array.rank, array.element.components,
             array.boundary == Boundary::Flat ? 1 : 0}};
  }
  return form;
}

void Memory::prepare_reference(Slot& slot) {
  const Lessons::Lesson& lesson = lessons_.about(slot.site);
  if (!lesson.form || slot.chosen >= 0) return;
  const Form& form = *lesson.form;
  slot.chosen = builder_.variable(ir::kInt32);
  if (form.kind == Form::Kind::Input) {
    while (std::ssize(slot.indices) < form.numbers.front()) {
      slot.indices.push_back(builder_.variable(ir::kInt32));
    }
  }
  if (form.kind == Form::Kind::Input || form.kind == Form::Kind::Other || lesson.hazard) return;

  std::vector<Field> fields;
  for (const std::string& name : form.fields) {
    fields.push_back({.name = name, .slot = &new_slot(lessons_.site(slot.site, nullptr, name))});
    copies_.backdate(fields.back().slot->id, slot.id);
  }
  slot.copy = form.kind == Form::Kind::Table
                  ? Value(new_table(form.numbers, form.storage, kNoSite, {}))
                  : Value(new_record(std::move(fields), form.kind == Form::Kind::List, kNoSite));
  // It lives for as long as the slot, though it is made at the first assignment.
  identity_of(*slot.copy)->id = slot.id;
}

void Memory::store_reference(Slot& slot, const Operand& operand) {
  if (const auto* choice = operand.value.as<Choice>()) {
    dispatch(*choice, kNoReader, [&](const Value& option) {
      store_reference(slot, {option, operand.span});
      return Value{};
    });
    return;
  }
  Operand given{hold(operand.value), operand.span};
  Lessons::Lesson& lesson = lessons_.about(slot.site);
  // The length of an argument's row is known only at run time, so a local array's decides.
  if (lesson.form && can_become(form_of(given.value), *lesson.form)) {
    given.value = copy_row(given, *lesson.form);
  } else if (lesson.form && can_become(*lesson.form, form_of(given.value))) {
    lesson.form = form_of(given.value);
    lesson.description = arithmetic_.describe(given.value);
    lesson.targets.clear();
    lessons_.must_restart = true;
    return;
  }
  if (!lesson.form) {
    lesson.form = form_of(given.value);
    lesson.description = arithmetic_.describe(given.value);
  } else if (lesson.form != form_of(given.value)) {
    refuse(given.span,
           fmt::format("{} is {}, where another value is {}", quote(given.span),
                       arithmetic_.describe(given.value), lesson.description),
           "The values that meet in one variable, result or '?:' must have one shape.");
  }
  prepare_reference(slot);

  if (slot.copy) return overwrite(*slot.copy, given);
  if (lesson.form->kind == Form::Kind::Other) return store_function(slot, given);
  const auto point_at = [&](const std::vector<int>& targets, ir::Value chosen) {
    const std::size_t before = lesson.targets.size();
    lesson.targets.insert(targets.begin(), targets.end());
    if (lesson.targets.size() > before && slot.was_loaded) lessons_.must_restart = true;
    builder_.set(slot.chosen, chosen ? chosen : builder_.integer(targets.front()));
  };
  if (const auto* input = given.value.as<Input>()) {
    for (std::size_t i = 0; i < input->indices.size(); ++i) {
      builder_.set(slot.indices[i], input->indices[i]);
    }
    return point_at(input->parameters, input->chosen);
  }
  const Identity& target = *identity_of(given.value);
  const bool is_row = given.value.is<Local>() && given.value.as<Local>()->row;
  if (target.site == kNoSite || is_row || copies_.is_remade_during(target.id, slot.id)) {
    refuse_sharing(*lesson.hazard);
  }
  point_at({target.site}, {});
}

void Memory::store_function(Slot& slot, const Operand& given) {
  auto known = std::ranges::find_if(
      slot.functions, [&](const Value& function) { return is_same_thing(function, given.value); });
  if (known == slot.functions.end()) {
    if (slot.was_loaded || (!slot.functions.empty() && given.value.is<Text>())) {
      refuse(given.span,
             fmt::format("{} cannot be chosen while the kernel runs", quote(given.span)),
             "Keep a number that says which one is meant, and test that.");
    }
    known = slot.functions.insert(known, given.value);
  }
  builder_.set(slot.chosen, builder_.integer(static_cast<int>(known - slot.functions.begin())));
}

std::optional<Value> Memory::load_reference(Slot& slot, const Node& reader) {
  const Lessons::Lesson& lesson = lessons_.about(slot.site);
  slot.was_loaded = true;
  if (slot.copy) return lend(*slot.copy, reader);
  if (lesson.form && lesson.form->kind == Form::Kind::Input) {
    Input input{{lesson.targets.begin(), lesson.targets.end()}};
    if (lesson.targets.size() > 1) input.chosen = builder_.get(slot.chosen);
    for (const int index : slot.indices) input.indices.push_back(builder_.get(index));
    return input;
  }
  std::map<int, Value> options;
  for (const Value& function : slot.functions) options.emplace(options.size(), function);
  for (const Lessons::Site site : lesson.targets) {
    const auto made = originals_.find(site);
    if (made == originals_.end()) continue;
    const auto* object = made->second.as<Object>();
    if (object != nullptr && !regions_.is_open(object->record->region)) {
      refuse_sharing(*lesson.hazard);
    }
    options.emplace(site, made->second);
  }
  if (options.size() < 2)
    return options.empty() ? std::nullopt : std::optional(options.begin()->second);
  return Choice{builder_.get(slot.chosen),
                std::make_shared<std::map<int, Value>>(std::move(options))};
}

Value Memory::dispatch(const Choice& choice, const Node& node,
                       const std::function<Value(const Value&)>& use) {
  const Lessons::Site outer = context;
  Slot* result = &node != &kNoReader ? &new_slot(lessons_.site(outer, &node, "outcome")) : nullptr;
  for (const auto& [key, option] : *choice.options) {
    const ir::Value is_chosen = equal(ir::Expr(builder_, choice.chosen), key);
    const ir::Value branch = builder_.append({.op = ir::Op::If, .operands = {is_chosen}});
    context = lessons_.site(outer, &node, fmt::format("option {}", key));
    regions_.fill(builder_.function()[branch].body, [&, &option = option] {
      const Value outcome = use(option);
      if (result != nullptr) store(*result, {outcome, node.span});
    });
  }
  context = outer;
  return result != nullptr ? load(*result, node) : Value{};
}

void Memory::overwrite(const Value& to, const Operand& from) {
  Identity& target = *identity_of(to);
  const Identity& source = *identity_of(from.value);
  if (&target == &source) return;
  const Budget::Step step(budget_, from.span);
  for (const auto& weak : std::exchange(target.loans, {})) {
    const Loan loan = weak.lock();
    if (loan && lessons_.snapshots.insert(*loan).second) lessons_.must_restart = true;
  }
  copies_.copy(source.id, target.id, from.span);
  if (const auto* local = to.as<Local>()) return copy_numbers(*local, *from.value.as<Local>());
  for (const Field& field : to.as<Object>()->record->fields) {
    const Field& given = *from.value.as<Object>()->record->find(field.name);
    store(*field.slot,
          {given.slot != nullptr ? load(*given.slot, kNoReader) : given.value, from.span});
  }
}

Value Memory::lend(Value reference, const Node& reader) {
  Identity* identity = identity_of(reference);
  if (identity == nullptr || &reader == &kNoReader) return reference;
  if (lessons_.snapshots.contains(&reader)) {
    Slot& snapshot = new_slot(lessons_.site(context, &reader, "snapshot"));
    store(snapshot, {std::move(reference), reader.span});
    return load(snapshot, kNoReader);
  }
  const Loan loan = std::make_shared<const Node*>(&reader);
  while (!identity->loans.empty() && identity->loans.back().expired()) identity->loans.pop_back();
  identity->loans.push_back(loan);
  auto* local = std::get_if<Local>(&reference.content);
  Loan& held = local != nullptr ? local->loan : std::get<Object>(reference.content).loan;
  // A row keeps the loan of its array alive.
  held = Loan(std::make_shared<std::pair<Loan, Loan>>(held, loan), loan.get());
  return reference;
}

void Memory::check_copies() {
  const std::map<CopyCheck::Id, CopyCheck::Hazard> hazards = copies_.find_hazards();
  for (const Slot& slot : slots_) {
    const auto hazard = hazards.find(slot.id);
    if (hazard == hazards.end()) continue;
    lessons_.about(slot.site).hazard = hazard->second;
    lessons_.snapshots.clear();
    lessons_.must_restart = true;
  }
  if (!hazards.empty() && !lessons_.must_restart) refuse_sharing(hazards.begin()->second);
}

}  // namespace cellwise::js
