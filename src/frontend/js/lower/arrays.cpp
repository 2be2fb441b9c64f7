// Making, reading and changing arrays and objects.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/js/lower/memory.hpp"
#include "ir/expr.hpp"
#include "ir/limits.hpp"

namespace cellwise::js {
namespace {

using ir::Expr;
using ir::Op;

/// Arrays up to this size are copied without a loop, and so can stay in registers.
constexpr int kLongestUnrolled = 16;

bool is_scalar(const Operand& operand) {
  return (operand.value.types() & kReference) == 0 && !operand.value.is<Nothing>();
}

bool holds_rows(const Local& array) { return array.depth + 1 < std::ssize(array.table->extents); }

int count_numbers(const Local& array) {
  const std::vector<int>& extents = array.table->extents;
  return std::reduce(extents.begin() + array.depth, extents.end(), 1, std::multiplies());
}

/// Whether an index that is known misses an array of this length.
bool misses(const Number& index, std::ptrdiff_t length) {
  const bool is_inside = index.known > -1 && index.known < static_cast<double>(length);
  return !index.code && !is_inside;
}

}  // namespace

const Field* Record::find(const std::string& name) const {
  const auto found = positions.find(name);
  return found == positions.end() ? nullptr : &fields[found->second];
}

Local Memory::new_table(std::vector<int> extents, std::optional<Storage> storage,
                        Lessons::Site site, Span span) {
  const double length = std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
  if (length > ir::kMaxLocalArrayLength) {
    refuse(span, fmt::format("a local array holds at most {} numbers", ir::kMaxLocalArrayLength),
           "Pass a large table as an argument or a constant.");
  }
  if (length < 1) {
    refuse(span, "an array cannot be empty, since it cannot grow",
           "Make it with its final length, as in 'new Array(8).fill(0)'.");
  }
  const int variable = builder_.variable(ir::kNumber, static_cast<int>(length));
  Table& table = tables_.emplace_back(Table{{}, variable, std::move(extents), storage});
  add_original(table, site, Local{&table});
  return {&table};
}

Object Memory::new_record(std::vector<Field> fields, bool is_list, Lessons::Site site) {
  Record& record =
      records_.emplace_back(Record{{}, std::move(fields), is_list, regions_.current()});
  for (std::size_t i = 0; const Field& field : record.fields) record.positions[field.name] = i++;
  add_original(record, site, Object{&record});
  return {&record};
}

void Memory::add_original(Identity& identity, Lessons::Site site, const Value& reference) {
  identity.id = copies_.allocate();
  if (originals_.emplace(site, reference).second) identity.site = site;
}

Value Memory::new_array(std::span<const Operand> elements, Lessons::Site site, Span span,
                        std::span<const int> shape) {
  if (std::ranges::all_of(elements, is_scalar)) {
    std::vector<int> extents(shape.begin(), shape.end());
    if (shape.empty()) extents = {static_cast<int>(elements.size())};
    const Local array = new_table(std::move(extents), std::nullopt, site, span);
    for (int i = 0; const Operand& element : elements) initialize(array, i++, element);
    return array;
  }
  if (shape.size() > 1) {
    std::vector<Operand> rows;
    const std::size_t length = elements.size() / shape.front();
    for (std::size_t first = 0; first < elements.size(); first += length) {
      const Lessons::Site row = lessons_.site(site, nullptr, fmt::format("row {}", first));
      rows.push_back(
          {new_array(elements.subspan(first, length), row, span, shape.subspan(1)), span});
    }
    return new_array(rows, site, span);
  }
  std::vector<Field> fields;
  for (const Operand& element : elements) {
    Field& field = fields.emplace_back(Field{std::to_string(fields.size()), element.value});
    if ((element.value.types() & kReference) != 0) continue;
    field.slot = &new_slot(lessons_.site(site, nullptr, field.name));
    store(*field.slot, element);
  }
  return new_record(std::move(fields), true, site);
}

ir::Value Memory::converted(const Table& table, const Operand& element) {
  const Number number = arithmetic_.to_number({settle(element.value), element.span});
  return arithmetic_.code(table.storage ? arithmetic_.stored_as(*table.storage, number) : number);
}

void Memory::initialize(const Local& array, int position, const Operand& element) {
  const ir::Value number = converted(*array.table, element);
  builder_.set_at(array.table->variable, builder_.integer(position), number);
}

void Memory::for_each_number(const Local& array,
                             const std::function<void(ir::Value, ir::Value)>& visit) {
  const int count = count_numbers(array);
  const auto visit_at = [&](ir::Value i) {
    visit(i, array.row ? Expr(builder_, array.row) * count + i : i);
  };
  if (count > kLongestUnrolled) return builder_.repeat(builder_.integer(count), visit_at);
  for (int i = 0; i < count; ++i) visit_at(builder_.integer(i));
}

void Memory::fill(const Local& array, const Operand& element, Span span) {
  note_write(*array.table, span);
  const ir::Value number = converted(*array.table, element);
  for_each_number(
      array, [&](ir::Value, ir::Value at) { builder_.set_at(array.table->variable, at, number); });
}

void Memory::copy_numbers(const Local& to, const Local& from) {
  for_each_number(from, [&](ir::Value i, ir::Value at) {
    const ir::Value number = builder_.get_at(from.table->variable, at);
    builder_.set_at(to.table->variable, to.row ? Expr(builder_, to.row) * count_numbers(to) + i : i,
                    number);
  });
}

bool Memory::is_array(const Value& given) {
  const Value& value = given.sample();
  return value.is<Input, Local>() || (value.is<Object>() && value.as<Object>()->record->is_list);
}

const ir::Parameter& Memory::parameter_of(const Input& input) const {
  return builder_.function().parameters[input.parameters.front()];
}

int Memory::components(const Value& value) const {
  const auto* input = value.as<Input>();
  if (input == nullptr || std::ssize(input->indices) < parameter_of(*input).rank) return 0;
  const int count = parameter_of(*input).element.components;
  return count > 1 ? count : 0;
}

Number Memory::length(const Value& given) {
  const Value& array = given.sample();
  const auto known = [](auto count) { return Number{.known = static_cast<double>(count)}; };
  if (const auto* local = array.as<Local>()) return known(local->table->extents[local->depth]);
  if (const auto* list = array.as<Object>()) return known(list->record->fields.size());
  if (components(array) > 0) return known(components(array));
  const Input& input = *array.as<Input>();
  const auto axis = static_cast<int>(input.indices.size());
  if (axis >= parameter_of(input).rank) return known(1);
  return for_chosen(
      input, [&](int parameter) { return arithmetic_.from(builder_.extent(parameter, axis)); });
}

std::vector<Operand> Memory::elements(const Operand& array, const Node& reader) {
  const Value& value = array.value.as_reference();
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
    const Budget::Step step(budget_, array.span);
    result.push_back({element(value, {.known = static_cast<double>(i)}, reader), array.span});
  }
  return result;
}

Value Memory::element(const Value& array, const Number& index, const Node& reader) {
  if (const auto* choice = array.as<Choice>()) {
    return dispatch(*choice, reader,
                    [&](const Value& option) { return element(option, index, reader); });
  }
  if (const auto* input = array.as<Input>()) return input_element(*input, index);
  if (const auto* list = array.as<Object>()) return list_element(*list, index, reader);
  return lend(table_element(*array.as<Local>(), index), reader);
}

Number Memory::for_chosen(const Input& input, const std::function<Number(int)>& produce) {
  if (input.parameters.size() == 1) return produce(input.parameters.front());
  const int result = builder_.variable(ir::kNumber);
  for (const int parameter : input.parameters) {
    builder_.if_then(equal(Expr(builder_, input.chosen), parameter),
                     [&] { builder_.set(result, arithmetic_.code(produce(parameter))); });
  }
  return {builder_.get(result)};
}

Number Memory::read(const Input& input, int component) {
  Number number = for_chosen(input, [&](int parameter) {
    return arithmetic_.from(builder_.read(parameter, input.indices, component),
                            builder_.function().parameters[parameter].element.storage);
  });
  number.may_be_boolean = true;
  return number;
}

Value Memory::input_element(const Input& input, const Number& index) {
  if (const int count = components(input); count > 0) {
    if (misses(index, count)) return Nothing{};
    if (!index.code) return read(input, static_cast<int>(index.known));
    return table_element(copy_vector(input), index);
  }
  Input part = input;
  part.indices.push_back(arithmetic_.to_index(index));
  const ir::Parameter& array = parameter_of(input);
  const bool is_number = std::ssize(part.indices) == array.rank && array.element.components == 1;
  if (is_number && array.boundary != Boundary::Flat) return read(part, 0);
  return part;
}

ir::Value Memory::position(const Local& array, ir::Value index) {
  if (array.table->extents.size() == 1) return index;
  const Expr i(builder_, index);
  const int extent = array.table->extents[array.depth];
  return select(i.apply(Op::ULt, extent), array.row ? i.like(array.row) * extent + i : i, -1);
}

Value Memory::table_element(const Local& array, const Number& index) {
  if (misses(index, array.table->extents[array.depth])) return Nothing{};
  const ir::Value at = position(array, arithmetic_.to_index(index));
  if (holds_rows(array)) return Local{array.table, array.depth + 1, at, array.loan};
  copies_.read(array.table->id);
  return Number{.code = builder_.get_at(array.table->variable, at), .may_be_boolean = true};
}

Value Memory::list_element(const Object& list, const Number& index, const Node& reader) {
  const std::vector<Field>& items = list.record->fields;
  if (misses(index, std::ssize(items))) return Nothing{};
  copies_.read(list.record->id);
  const auto item = [&](int i) {
    return items[i].slot != nullptr ? load(*items[i].slot, reader) : items[i].value;
  };
  if (!index.code) return item(static_cast<int>(index.known));
  const Expr chosen(builder_, arithmetic_.to_index(index));
  Slot& result = new_slot(lessons_.site(context, &reader, "item"));
  builder_.fault(
      !chosen.apply(Op::ULt, static_cast<int>(items.size())),
      fmt::format("{}: {} has no item {{detail}}", locate(reader.span), quote(reader.span)),
      chosen);
  for (int i = 0; i < std::ssize(items); ++i) {
    builder_.if_then(equal(chosen, i), [&] { store(result, {item(i), reader.span}); });
  }
  return load(result, reader);
}

std::optional<Value> Memory::field(const Object& object, const std::string& name,
                                   const Node& reader) {
  const Field* found = object.record->find(name);
  if (found == nullptr) return std::nullopt;
  copies_.read(object.record->id);
  return found->slot != nullptr ? load(*found->slot, reader) : found->value;
}

void Memory::note_write(Identity& identity, Span span) {
  if (identity.shared) {
    refuse(span, fmt::format("cannot change {}, which all cells share", quote(span)),
           "Work on a copy, as in '[...array]' or '{...object}'.");
  }
  copies_.write(identity.id, span);
}

void Memory::set_element(const Operand& array, const Number& index, const Operand& element,
                         Span span) {
  if (const auto* input = array.value.as<Input>()) {
    refuse(span,
           fmt::format("cannot write to '{}': a kernel only reads its arguments",
                       parameter_of(*input).name),
           "Return this cell's value instead.");
  }
  const auto* local = array.value.as<Local>();
  if (local == nullptr) {
    if (index.code)
      refuse(span, fmt::format("the index in {} must be a constant", quote(span)),
             "Only an array of numbers can be changed at a computed index.");
    return set_field(array, fmt::format("{}", index.known), element, span);
  }
  const int extent = local->table->extents[local->depth];
  const std::string outside = fmt::format("{} is outside its array of {}", quote(span), extent);
  if (misses(index, extent)) refuse(span, outside, "Arrays cannot grow: make it long enough.");
  note_write(*local->table, span);
  const Expr i(builder_, arithmetic_.to_index(index));
  // A typed array drops such a write, but a plain one would grow.
  if (index.code && !local->table->storage) {
    builder_.fault(!i.apply(Op::ULt, extent),
                   fmt::format("{}: {}, at index {{detail}}", locate(span), outside), i);
  }
  const ir::Value at = position(*local, i);
  if (holds_rows(*local)) return set_row({local->table, local->depth + 1, at}, element, span);
  builder_.set_at(local->table->variable, at, converted(*local->table, element));
}

void Memory::set_row(const Local& row, const Operand& given, Span span) {
  const Value& value = given.value.as_reference();
  if (value.is<Choice>() || form_of(row) != form_of(value) ||
      value.as<Local>()->table == row.table) {
    refuse(given.span,
           fmt::format("{} needs a new value that is {}", quote(span), arithmetic_.describe(row)),
           "Give it a literal of that shape, or a copy such as '[...row]'.");
  }
  overwrite(row, {value, given.span});
}

void Memory::set_field(const Operand& object, const std::string& name, const Operand& value,
                       Span span) {
  Record& record = *object.value.as<Object>()->record;
  note_write(record, span);
  const Field* found = record.find(name);
  if (found == nullptr) {
    refuse(span, fmt::format("{} has no member '{}' to assign to", quote(object.span), name),
           "Arrays and objects cannot grow: give it that member where it is made.");
  }
  if (found->slot == nullptr) {
    refuse(span, fmt::format("cannot replace {}", quote(span)),
           "Change its numbers one by one, or keep it in a variable of its own.");
  }
  store(*found->slot, value);
}

Value Memory::settle(const Value& value) {
  const auto* input = value.as<Input>();
  if (input == nullptr || input->indices.empty()) return value;
  const ir::Parameter& array = parameter_of(*input);
  if (array.boundary != Boundary::Flat || array.element.components > 1) return value;
  return read(*input, 0);
}

Local Memory::copy_vector(const Input& vector) {
  const int count = components(vector);
  const Local copy = new_table({count}, std::nullopt, kNoSite, {});
  for (int i = 0; i < count; ++i) initialize(copy, i, {read(vector, i)});
  return copy;
}

Local Memory::copy_row(const Operand& row, const Form& table) {
  const Local copy = new_table(table.numbers, table.storage, kNoSite, row.span);
  Value first = row.value;
  for (const int extent : table.numbers) {
    const Expr actual(builder_, arithmetic_.to_index(length(first)));
    builder_.fault(!equal(actual, extent),
                   fmt::format("{}: {} has {{detail}} elements, where another value has {}",
                               locate(row.span), quote(row.span), extent),
                   actual);
    first = input_element(*first.as<Input>(), {});
  }
  for_each_number(copy, [&](ir::Value position, ir::Value) {
    Value part = row.value;
    for (int inner = count_numbers(copy); const int extent : table.numbers) {
      inner /= extent;
      const Number index = arithmetic_.from(Expr(builder_, position) / inner % extent);
      part = input_element(*part.as<Input>(), index);
    }
    builder_.set_at(copy.table->variable, position, converted(*copy.table, {part, row.span}));
  });
  return copy;
}

Value Memory::hold(const Value& value) {
  return components(value) > 0 ? Value(copy_vector(*value.as<Input>())) : value;
}

void Memory::share(const Value& value) {
  for (std::vector<Value> pending{value}; !pending.empty();) {
    const Value reference = pending.back().as_reference();
    pending.pop_back();
    if (const auto* local = reference.as<Local>()) local->table->shared = true;
    const auto* object = reference.as<Object>();
    if (object == nullptr || std::exchange(object->record->shared, true)) continue;
    for (const Field& field : object->record->fields) {
      pending.push_back(field.slot != nullptr ? field.slot->copy.value_or(Value{}) : field.value);
    }
  }
}

}  // namespace cellwise::js
