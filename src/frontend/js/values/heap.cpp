#include "frontend/js/values/heap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/expr.hpp"

namespace cellwise::js {
namespace {

using ir::Expr;

}  // namespace

Local Heap::new_table(std::vector<int> extents, std::optional<Storage> storage, Site site,
                      Span span) {
  if (std::ranges::min(extents) < 1) {
    refuse(span, "an array cannot be empty, since it cannot grow",
           "Make it with its final length, as in 'new Array(8).fill(0)'.");
  }
  const frontend::LocalArray array = local_arrays_.declare(ir::kNumber, std::move(extents), span);
  Table& table = tables_.emplace_back(Table{{}, storage});
  register_object(table, site, Local{&table, array});
  return {&table, array};
}

Object Heap::new_record(std::vector<Field> fields, bool is_list, Site site) {
  Record& record =
      records_.emplace_back(Record{{}, std::move(fields), is_list, regions_.current()});
  for (std::size_t i = 0; const Field& field : record.fields) record.positions[field.name] = i++;
  register_object(record, site, Object{&record});
  return {&record};
}

void Heap::register_object(Identity& identity, Site site, const Value& reference) {
  identity.id = copies_.allocate();
  if (by_site_.emplace(site, reference).second) identity.site = site;
}

const Value* Heap::find(Site site) const {
  const auto found = by_site_.find(site);
  return found == by_site_.end() ? nullptr : &found->second;
}

Operand Heap::dereference(const Operand& object) {
  // `undefined` is not checked for. Mostly it is only the first value of a variable that every
  // branch has since assigned to.
  const auto* tagged = object.value.as<Tagged>();
  if (tagged != nullptr && tagged->reference && (tagged->types & ~kUndefined) != kReference) {
    builder_.fault(builder_.op(ir::Op::Ne, {tagged->tag, builder_.integer(kReference)}),
                   fmt::format("{}: {} is not an array or object here", locate(object.span),
                               quote(object.span)),
                   tagged->tag);
  }
  return {object.value.as_reference(), object.span};
}

ir::Value Heap::convert(Table& table, const Operand& element) {
  table.was_given_booleans |= element.value.is<Boolean>() && !table.storage;
  const Number number = arithmetic_.to_number({inputs_.read_pending(element.value), element.span});
  return arithmetic_.code(table.storage ? arithmetic_.stored_as(*table.storage, number) : number);
}

void Heap::initialize(const Local& local, int position, const Operand& element) {
  const ir::Value number = convert(*local.table, element);
  local_arrays_.set(local.array, builder_.integer(position), number);
}

void Heap::fill(const Local& local, const Operand& element, Span span) {
  note_write(*local.table, span);
  local_arrays_.fill(local.array, convert(*local.table, element));
}

Value Heap::table_element(const Local& local, const Number& index) {
  if (is_known_outside(index, local.array.length())) return Nullish{};
  const ir::Value at = local_arrays_.position(local.array, arithmetic_.to_index(index));
  if (local.array.has_rows()) return Local{local.table, local.array.row_at(at), local.borrow};
  copies_.read(local.table->id);
  return Number{.code = local_arrays_.get(local.array, at),
                .may_be_boolean = true,
                .is_from_booleans = local.table->was_given_booleans};
}

Value Heap::input_element(const Input& input, const Number& index) {
  if (const int count = inputs_.components(input); count > 0) {
    if (is_known_outside(index, count)) return Nullish{};
    if (!index.code) return inputs_.read(input, static_cast<int>(index.known));
    return table_element(copy_vector(input), index);
  }
  Input part = input;
  part.indices.push_back(arithmetic_.to_index(index));
  const ir::Parameter& array = inputs_.parameter_of(input);
  const bool is_number = std::ssize(part.indices) == array.rank && array.element.components == 1;
  if (is_number && array.boundary != Boundary::Flat) return inputs_.read(part, 0);
  return part;
}

Local Heap::copy_vector(const Input& vector) {
  const int count = inputs_.components(vector);
  const Local copy = new_table({count}, std::nullopt, kNoSite, {});
  for (int i = 0; i < count; ++i) initialize(copy, i, {inputs_.read(vector, i)});
  return copy;
}

Value Heap::copy_if_vector(const Value& value) {
  return inputs_.components(value) > 0 ? Value(copy_vector(*value.as<Input>())) : value;
}

Local Heap::copy_row(const Operand& row, const Shape& table) {
  const Local copy = new_table(table.extents, table.storage, kNoSite, row.span);
  Value first = row.value;
  for (const int extent : table.extents) {
    const Expr actual(builder_, arithmetic_.to_index(inputs_.length(*first.as<Input>())));
    builder_.fault(!equal(actual, extent),
                   fmt::format("{}: {} has {{detail}} elements, where another value has {}",
                               locate(row.span), quote(row.span), extent),
                   actual);
    first = input_element(*first.as<Input>(), {});
  }
  local_arrays_.for_each(copy.array, [&](ir::Value position, ir::Value) {
    Value part = row.value;
    for (int inner = copy.array.size(); const int extent : table.extents) {
      inner /= extent;
      const Number index = arithmetic_.from(Expr(builder_, position) / inner % extent);
      part = input_element(*part.as<Input>(), index);
    }
    local_arrays_.set(copy.array, position, convert(*copy.table, {part, row.span}));
  });
  return copy;
}

void Heap::note_write(Identity& identity, Span span) {
  if (identity.shared) {
    refuse(span, fmt::format("cannot change {}, which all cells share", quote(span)),
           "Work on a copy, as in '[...array]' or '{...object}'.");
  }
  copies_.write(identity.id, span);
}

void Heap::mark_shared(const Value& value) {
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
