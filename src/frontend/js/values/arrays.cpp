#include "frontend/js/values/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/expr.hpp"

namespace cellwise::js {
namespace {

using ir::Expr;
using ir::Op;

bool is_scalar(const Operand& operand) {
  return (operand.value.types() & kReference) == 0 && !operand.value.is<Nullish>();
}

[[noreturn]] void refuse_access(const ir::Parameter& array, Span span) {
  using enum ir::Parameter::Role;
  if (array.role == Input) {
    refuse(span, fmt::format("cannot write to '{}': a kernel only reads its arguments", array.name),
           "Return this cell's value instead, or make that argument an accumulator or a slice.");
  }
  if (array.role == Slice) {
    refuse(span, fmt::format("cannot replace a whole row of '{}'", array.name),
           "Write its numbers one by one.");
  }
  refuse(span,
         fmt::format("'{}' is an accumulator, which a kernel can only contribute to", array.name),
         array.role == Sum
             ? fmt::format("Write '{}[i] += value' as a statement of its own.", array.name)
             : fmt::format("Write '{0}[i] = Math.{1}({0}[i], value)' as a statement of its own.",
                           array.name, array.role == Min ? "min" : "max"));
}

}  // namespace

Value Arrays::create(std::span<const Operand> elements, Site site, Span span,
                     std::span<const int> shape) {
  if (std::ranges::all_of(elements, is_scalar)) {
    std::vector<int> extents(shape.begin(), shape.end());
    if (shape.empty()) extents = {static_cast<int>(elements.size())};
    const Local array = heap_.new_table(std::move(extents), std::nullopt, site, span);
    for (int i = 0; const Operand& element : elements) heap_.initialize(array, i++, element);
    return array;
  }
  if (shape.size() > 1) {
    std::vector<Operand> rows;
    const std::size_t length = elements.size() / shape.front();
    for (std::size_t first = 0; first < elements.size(); first += length) {
      const Site row = sites_.within(site, nullptr, fmt::format("row {}", first));
      rows.push_back({create(elements.subspan(first, length), row, span, shape.subspan(1)), span});
    }
    return create(rows, site, span);
  }
  std::vector<Field> fields;
  for (const Operand& element : elements) {
    Field& field = fields.emplace_back(Field{std::to_string(fields.size()), element.value});
    if ((element.value.types() & kReference) != 0) continue;
    field.slot = &slots_.create(sites_.within(site, nullptr, field.name));
    slots_.store(*field.slot, element);
  }
  return heap_.new_record(std::move(fields), true, site);
}

Number Arrays::length(const Value& given) {
  const Value& array = given.representative();
  const auto known = [](auto count) { return Number{.known = static_cast<double>(count)}; };
  if (const auto* local = array.as<Local>()) return known(local->array.length());
  if (const auto* list = array.as<Object>()) return known(list->record->fields.size());
  return inputs_.length(*array.as<Input>());
}

std::vector<Operand> Arrays::elements(const Operand& array, const Node& reader) {
  const Value value = heap_.dereference(array).value;
  if (!is_array(value)) {
    refuse(array.span, fmt::format("{} is {}, where an array is needed", quote(array.span),
                                   arithmetic_.describe(value)));
  }
  const Number count = length(value);
  if (count.code) {
    refuse(array.span,
           fmt::format("the length of {} is known only when the kernel runs", quote(array.span)),
           "List the elements that you need, as in '[row[0], row[1], row[2]]'.");
  }
  std::vector<Operand> result;
  for (int i = 0; i < count.known; ++i) {
    const frontend::Budget::Step step(budget_, array.span);
    result.push_back({element(value, {.known = static_cast<double>(i)}, reader), array.span});
  }
  return result;
}

Value Arrays::element(const Value& array, const Number& index, const Node& reader) {
  if (const auto* choice = array.as<Choice>()) {
    return slots_.dispatch(*choice, reader,
                           [&](const Value& option) { return element(option, index, reader); });
  }
  if (const auto* input = array.as<Input>()) {
    for (const int parameter : input->parameters) {
      const ir::Parameter& each = builder_.function().parameters[parameter];
      if (each.is_accumulator() && std::ssize(input->indices) + 1 == each.rank)
        refuse_access(each, reader.span);
    }
    return heap_.input_element(*input, index);
  }
  if (const auto* list = array.as<Object>()) return list_element(*list, index, reader);
  return slots_.borrow(heap_.table_element(*array.as<Local>(), index), reader);
}

Value Arrays::list_element(const Object& list, const Number& index, const Node& reader) {
  const std::vector<Field>& items = list.record->fields;
  if (is_known_outside(index, std::ssize(items))) return Nullish{};
  copies_.read(list.record->id);
  const auto item = [&](int i) {
    return items[i].slot != nullptr ? slots_.load(*items[i].slot, reader) : items[i].value;
  };
  if (!index.code) return item(static_cast<int>(index.known));
  const Expr chosen(builder_, arithmetic_.to_index(index));
  Slot& result = slots_.create(sites_.of(&reader, "item"));
  builder_.fault(
      !chosen.apply(Op::ULt, static_cast<int>(items.size())),
      fmt::format("{}: {} has no item {{detail}}", locate(reader.span), quote(reader.span)),
      chosen);
  for (int i = 0; i < std::ssize(items); ++i) {
    builder_.if_then(equal(chosen, i), [&] { slots_.store(result, {item(i), reader.span}); });
  }
  return slots_.load(result, reader);
}

std::optional<Value> Arrays::field(const Object& object, const std::string& name,
                                   const Node& reader) {
  const Field* found = object.record->find(name);
  if (found == nullptr) return std::nullopt;
  copies_.read(object.record->id);
  return found->slot != nullptr ? slots_.load(*found->slot, reader) : found->value;
}

void Arrays::set_element(const Operand& array, const Number& index, const Operand& element,
                         Span span) {
  if (const auto* input = array.value.as<Input>()) {
    if (!inputs_.is_row_of(array.value, ir::Parameter::Role::Slice))
      refuse_access(inputs_.parameter_of(*input), span);
    return inputs_.write(
        *input, index, arithmetic_.to_number({inputs_.read_pending(element.value), element.span}));
  }
  const auto* local = array.value.as<Local>();
  if (local == nullptr) {
    if (index.code) {
      refuse(span, fmt::format("the index in {} must be a constant", quote(span)),
             "Only an array of numbers can be changed at a computed index.");
    }
    return set_field(array, fmt::format("{}", index.known), element, span);
  }
  const int extent = local->array.length();
  const std::string outside = fmt::format("{} is outside its array of {}", quote(span), extent);
  if (is_known_outside(index, extent)) {
    refuse(span, outside, "Arrays cannot grow: make it long enough.");
  }
  heap_.note_write(*local->table, span);
  const Expr i(builder_, arithmetic_.to_index(index));
  // A typed array drops such a write, but a plain one would grow.
  if (index.code && !local->table->storage) {
    builder_.fault(!i.apply(Op::ULt, extent),
                   fmt::format("{}: {}, at index {{detail}}", locate(span), outside), i);
  }
  const ir::Value at = local_arrays_.position(local->array, i);
  if (local->array.has_rows()) {
    return set_row({local->table, local->array.row_at(at)}, element, span);
  }
  local_arrays_.set(local->array, at, heap_.convert(*local->table, element));
}

void Arrays::set_row(const Local& row, const Operand& given, Span span) {
  const Value value = heap_.dereference(given).value;
  if (value.is<Choice>() || slots_.shape_of(row) != slots_.shape_of(value) ||
      value.as<Local>()->table == row.table) {
    refuse(given.span,
           fmt::format("{} needs a new value that is {}", quote(span), arithmetic_.describe(row)),
           "Give it a literal of that shape, or a copy such as '[...row]'.");
  }
  slots_.overwrite(row, {value, given.span});
}

void Arrays::set_field(const Operand& object, const std::string& name, const Operand& value,
                       Span span) {
  Record& record = *object.value.as<Object>()->record;
  heap_.note_write(record, span);
  const Field* found = record.find(name);
  if (found == nullptr) {
    refuse(span, fmt::format("{} has no member '{}' to assign to", quote(object.span), name),
           "Arrays and objects cannot grow: give it that member where it is made.");
  }
  if (found->slot == nullptr) {
    refuse(span, fmt::format("cannot replace {}", quote(span)),
           "Change its numbers one by one, or keep it in a variable of its own.");
  }
  slots_.store(*found->slot, value);
}

}  // namespace cellwise::js
