// The functions of recorder.hpp that record values, local arrays, parameters and outputs.

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cellwise/error.hpp"
#include "frontend/trace/recording.hpp"
#include "ir/limits.hpp"

namespace cellwise::detail {
namespace {

using ir::Op;
using trace::Recording;

/// The operation to use on unsigned operands. Most operations need no other.
Op unsigned_form(Op op) {
  constexpr std::pair<Op, Op> kForms[] = {
      {Op::Div, Op::UDiv}, {Op::Rem, Op::URem}, {Op::Min, Op::UMin}, {Op::Max, Op::UMax},
      {Op::Shr, Op::UShr}, {Op::Lt, Op::ULt},   {Op::Le, Op::ULe}};
  for (const auto& [with_sign, without_sign] : kForms) {
    if (op == with_sign) return without_sign;
  }
  return op;
}

int grid_axis(const Recording& recording, int axis) {
  if (axis < 0 || axis >= kMaxAxes)
    recording.refuse(fmt::format("a grid has the axes 0 to {}, and not {}", kMaxAxes - 1, axis));
  return axis;
}

}  // namespace

Kind kind_of(const Handle& variable) { return Recording::current(variable).kind(variable); }

// Making or copying a value outside a kernel is allowed. The error comes where the value is used,
// which is where the message has a line to point at.

Handle record_literal(Kind kind, double number) {
  if (!Recording::is_active()) return {};
  Recording& recording = Recording::current();
  ir::Builder& builder = recording.builder();
  const Storage storage = trace::storage_of(kind);
  if (is_float(storage)) {
    return recording.define(kind, storage == Storage::Float64
                                      ? builder.real64(number)
                                      : builder.real(static_cast<float>(number)));
  }
  const double whole = std::trunc(number);
  const double end = std::ldexp(1, 8 * static_cast<int>(size_of(storage)) - !is_unsigned(storage));
  const bool fits = whole >= (is_unsigned(storage) ? 0 : -end) && whole < end;
  if (!fits) {
    recording.refuse(
        fmt::format("the number {} near here does not fit {}", number, name_of(storage)));
  }
  const auto bits = static_cast<ir::Bits>(whole < 0x1p63 ? whole : whole - 0x1p64);
  return recording.define(
      kind, builder.constant(trace::type_of(kind),
                             size_of(storage) == 8 ? bits : static_cast<std::int32_t>(bits)));
}

Handle record_long_literal(Kind kind, std::uint64_t bits) {
  if (!Recording::is_active()) return {};
  Recording& recording = Recording::current();
  return recording.define(kind,
                          recording.builder().constant(ir::kInt64, static_cast<ir::Bits>(bits)));
}

Handle record_conversion(Kind kind, const Handle& from) {
  if (!Recording::is_active()) return from;
  Recording& recording = Recording::current();
  return recording.define(kind, trace::convert(recording.get(from), recording.kind(from), kind));
}

Handle record_operation(std::string_view operation, Kind result,
                        std::initializer_list<Handle> operands) {
  Recording& recording = Recording::current(std::ranges::max(operands, {}, &Handle::kernel));
  std::vector<ir::Value> values;
  for (const Handle& operand : operands) values.push_back(recording.get(operand));
  Op op = ir::op_named(operation);
  if (is_unsigned(trace::storage_of(recording.kind(*std::rbegin(operands)))))
    op = unsigned_form(op);
  return recording.define(result, recording.builder().op(op, std::move(values)));
}

void record_assignment(const Handle& to, const Handle& from) {
  Recording& recording = Recording::current(to.kernel != 0 ? to : from);
  recording.set(to, trace::convert(recording.get(from), recording.kind(from), recording.kind(to)));
}

Handle record_random() {
  Recording& recording = Recording::current();
  return recording.define(Kind::Float32, recording.random());
}

void record_check(const Handle& condition, std::string_view message, Where where) {
  Recording& recording = Recording::current(where);
  ir::Builder& builder = recording.builder();
  const ir::Value fails = !recording.get(condition);
  builder.fault(fails, std::string(message), builder.integer(0));
}

Handle declare_local(Kind kind, int length) {
  Recording& recording = Recording::current();
  const Handle local = recording.declare(kind, length);
  ir::Builder& builder = recording.builder();
  // A variable is zeroed once, at the start of the cell, so in a loop each iteration clears it.
  if (recording.innermost(trace::Frame::Role::Loop) != nullptr) {
    builder.repeat(builder.integer(length), [&](ir::Value index) {
      builder.set_at(local.index, index, builder.constant(trace::type_of(kind), 0));
    });
  }
  return local;
}

Handle record_local_read(const Handle& local, const Handle& index) {
  Recording& recording = Recording::current(local);
  const ir::Value value =
      recording.builder().get_at(recording.variable(local), recording.get(index));
  return recording.define(recording.kind(local), value);
}

void record_local_write(const Handle& local, const Handle& index, const Handle& value) {
  Recording& recording = Recording::current(local);
  const ir::Value position = recording.get(index);
  recording.builder().set_at(recording.variable(local), position, recording.get(value));
}

Handle record_coordinate(int axis) {
  Recording& recording = Recording::current();
  return recording.define(Kind::Int32, recording.builder().coordinate(grid_axis(recording, axis)));
}

Handle record_size(int axis) {
  Recording& recording = Recording::current();
  return recording.define(Kind::Int32, recording.builder().grid_extent(grid_axis(recording, axis)));
}

Handle declare_written(Element element, int rank, Boundary boundary, std::optional<Join> join) {
  return Recording::current().add_parameter(
      trace::kind_of(element.storage),
      {.element = element,
       .rank = rank,
       .boundary = boundary,
       .role = join ? ir::role_of(*join) : ir::Parameter::Role::Slice});
}

void record_write(const Handle& array, std::span<const Handle> indices, int component,
                  const Handle& value) {
  Recording& recording = Recording::current(array);
  recording.parameter(array);
  std::vector<ir::Value> position;
  for (const Handle& index : indices) position.push_back(recording.get(index));
  recording.builder().write(array.index, std::move(position), recording.get(value), component);
}

Handle declare_array(Element element, int rank, Boundary boundary) {
  return Recording::current().add_parameter(
      trace::kind_of(element.storage), {.element = element, .rank = rank, .boundary = boundary});
}

Handle record_extent(const Handle& array, int axis, Where where) {
  Recording& recording = Recording::current(where);
  const ir::Parameter& parameter = recording.parameter(array);
  if (axis < 0 || axis >= parameter.rank) {
    recording.refuse(fmt::format("argument '{}' has rank {}, so it has no extent({})",
                                 parameter.name, parameter.rank, axis));
  }
  return recording.define(Kind::Int32, recording.builder().extent(array.index, axis));
}

Handle record_read(const Handle& array, std::span<const Handle> indices, int component) {
  Recording& recording = Recording::current(array);
  const Storage storage = recording.parameter(array).element.storage;
  std::vector<ir::Value> position;
  for (const Handle& index : indices) position.push_back(recording.get(index));
  return recording.define(trace::kind_of(ir::promoted(storage)),
                          recording.builder().read(array.index, std::move(position), component));
}

void declare_scalar(std::span<const Handle> components) {
  Recording& recording = Recording::current();
  ir::Builder& builder = recording.builder();
  const Kind kind = recording.kind(components[0]);
  const Storage storage = trace::storage_of(kind);
  const Element passed{ir::promoted(storage), static_cast<int>(components.size())};
  const int parameter = recording.add_parameter(kind, {.element = passed}).index;
  for (int i = 0; i < passed.components; ++i) {
    const ir::Expr word(builder, builder.scalar(parameter, i));
    recording.drop_initial_value(components[i]);
    recording.set(components[i], kind == Kind::Bool ? word.apply(Op::Ne, 0) : word);
  }
}

void declare_output(std::span<const Handle> components) { declare_output(components, 0, false); }

void declare_output(std::span<const Handle> components, int count, bool is_planar) {
  Recording& recording = Recording::current();
  if (components.empty() || count > ir::kMaxElementsOfCell) {
    recording.refuse(fmt::format(
        "a cell returns an array of 1 to {} elements, not {}; write a longer one to a cw::OwnSlice",
        ir::kMaxElementsOfCell, count));
  }
  recording.add_output(components, count, is_planar);
}

}  // namespace cellwise::detail
