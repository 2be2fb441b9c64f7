#include "ir/builder.hpp"

#include <fmt/core.h>

#include <bit>

#include "cellwise/error.hpp"
#include "ir/limits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::ir {

namespace {

/// The integer or the float of that width.
Type with_width(Type data, bool is_float, int width) {
  if (width == 64) return {is_float ? Scalar::Float64 : Scalar::Int64, data.lanes};
  return width == 32 ? Type{is_float ? Scalar::Float32 : Scalar::Int32, data.lanes} : kVoid;
}

}  // namespace

Type apply_rule(TypeRule rule, Type data) {
  switch (rule) {
    case TypeRule::Data:
    case TypeRule::Resized: return data;
    case TypeRule::Lane: return data.with_lanes(1);
    case TypeRule::SameWidth: return with_width(data, !data.is_float(), data.width());
    case TypeRule::Extended: return with_width(data, data.is_float(), data.width() * 2);
    case TypeRule::Narrowed: return with_width(data, data.is_float(), data.width() / 2);
    case TypeRule::Bools:
    case TypeRule::Mask: return kBool.with_lanes(data.lanes);
    case TypeRule::Ints:
    case TypeRule::Address:
    case TypeRule::Index: return kInt32.with_lanes(data.lanes);
    case TypeRule::Longs: return kInt64.with_lanes(data.lanes);
    case TypeRule::Floats: return kFloat32.with_lanes(data.lanes);
    case TypeRule::Doubles: return kFloat64.with_lanes(data.lanes);
    case TypeRule::Numbers: return kNumber.with_lanes(data.lanes);
    case TypeRule::OneBool: return kBool;
    case TypeRule::OneInt: return kInt32;
    case TypeRule::None:
    case TypeRule::Construct:
    case TypeRule::Declared: break;
  }
  return kVoid;
}

Type result_type(const Function& function, Op op, const std::vector<Value>& operands) {
  return apply_rule(info(op).result, operands.empty() ? kVoid : function[operands.back()].type);
}

Value Builder::append(Inst inst) {
  if (function_->insts.size() == kMaxInstructions) {
    throw CompileError(fmt::format(
        "kernel '{}' is too long: written out, it has more than {} instructions; use a loop in "
        "place of repeated code, or split it into several kernels",
        function_->name, kMaxInstructions));
  }
  const Value value{static_cast<int>(function_->insts.size())};
  function_->insts.push_back(std::move(inst));
  blocks_.back()->push_back(value);
  return value;
}

Value Builder::op(Op op, std::vector<Value> operands, Attributes attributes) {
  const Type type = result_type(*function_, op, operands);
  return append({op, type, std::move(operands), attributes});
}

Value Builder::constant(Type type, Bits bits) {
  return append({Op::Constant, type, {}, attr::Literal{bits}});
}

Value Builder::opaque(Type type, Bits bits) {
  return append({Op::Opaque, type, {}, attr::Literal{bits}});
}

Value Builder::real(float value) { return constant(kFloat32, std::bit_cast<std::int32_t>(value)); }

Value Builder::real64(double value) { return constant(kFloat64, std::bit_cast<Bits>(value)); }

Value Builder::uniform(int slot, Type type) {
  return append({Op::Uniform, type, {}, attr::Slot{slot}});
}

Value Builder::hidden(Value integer) {
  return op(Op::Or, {integer, widened(uniform(slot::kZero), type(integer))});
}

Value Builder::size(int axis) { return uniform(slot::kSize + axis); }

Value Builder::widened(Value integer, Type type) {
  return type == kInt64 ? op(Op::Extend, {integer}) : integer;
}

Value Builder::flat_cell(Type type) {
  Value flat = widened(cell(2), type);
  for (const int axis : {1, 0}) {
    flat = op(Op::Mul, {flat, widened(size(axis), type)});
    flat = op(Op::Add, {flat, widened(cell(axis), type)});
  }
  return flat;
}

// Folding leaves x and y as they are.
Value Builder::coordinate(int axis) {
  return axis < 2 ? cell(axis) : op(Op::Coordinate, {}, attr::GridAxis{axis});
}

Value Builder::grid_extent(int axis) {
  return axis < 2 ? size(axis) : op(Op::Extent, {}, attr::GridAxis{axis});
}

Value Builder::long_uniform(int slot) {
  const Value low = op(Op::UExtend, {uniform(slot)});
  const Value high = op(Op::UExtend, {uniform(slot + 1)});
  return op(Op::Or, {low, op(Op::Shl, {high, constant(kInt64, 32)})});
}

Value Builder::scalar(int parameter, int component) {
  const int first = slot::of_parameter(*function_, parameter);
  const Type type = type_of(function_->parameters[parameter].element.storage);
  if (type.width() == 32) return uniform(first + component, type);
  const Value bits = long_uniform(first + 2 * component);
  return type.is_float() ? op(Op::Bitcast, {bits}) : bits;
}

Value Builder::address_word(int parameter, int number) {
  const Parameter& view = function_->parameters[parameter];
  const int first = slot::of_parameter(*function_, parameter) + view.rank;
  return view.addressing == Parameter::Addressing::Long ? long_uniform(first + 2 * number)
                                                        : uniform(first + number);
}

Value Builder::extent(int parameter, int axis) {
  return uniform(slot::of_parameter(*function_, parameter) + axis);
}

Value Builder::read(int parameter, std::vector<Value> indices, int component) {
  const Parameter& array = function_->parameters[parameter];
  return append({array.is_written() ? Op::ReadBack : Op::Read, type_of(array.element.storage),
                 std::move(indices), attr::Element{parameter, component}});
}

void Builder::write(int parameter, std::vector<Value> indices, Value value, int component) {
  indices.push_back(value);
  append({Op::Write, kVoid, std::move(indices), attr::Element{parameter, component}});
}

void Builder::yield(std::vector<Value> components) {
  append({.op = Op::Yield, .operands = std::move(components)});
}

int Builder::variable(Type type, int length) {
  function_->variables.push_back({type, length});
  return static_cast<int>(function_->variables.size()) - 1;
}

Value Builder::get(int variable) {
  return append({Op::Get, function_->variables[variable].type, {}, attr::Variable{variable}});
}

void Builder::set(int variable, Value value) { op(Op::Set, {value}, attr::Variable{variable}); }

Value Builder::get_at(int variable, Value index) {
  return append(
      {Op::GetAt, function_->variables[variable].type, {index}, attr::Variable{variable}});
}

void Builder::set_at(int variable, Value index, Value value) {
  op(Op::SetAt, {index, value}, attr::Variable{variable});
}

int Builder::fault_site(std::string message) {
  function_->fault_sites.push_back({std::move(message)});
  return static_cast<int>(function_->fault_sites.size()) - 1;
}

void Builder::fault(Value condition, std::string message, Value detail) {
  op(Op::Fault, {condition, flat_cell(), detail}, attr::Site{fault_site(std::move(message))});
}

void Builder::fault_in_no_cell(Value condition, int site) {
  const Value unknown = integer(-1);
  op(Op::Fault, {condition, unknown, unknown}, attr::Site{site});
}

Value Builder::open(Op op, std::vector<Value> operands, Attributes attributes) {
  const Value construct = this->op(op, std::move(operands), attributes);
  open((*function_)[construct].body);
  return construct;
}

void Builder::exit(Value construct) { append({.op = Op::Exit, .operands = {construct}}); }

void Builder::break_if(Value condition) { append({.op = Op::BreakIf, .operands = {condition}}); }

bool Builder::has_exited() const {
  return !current_block().empty() && (*function_)[current_block().back()].op == Op::Exit;
}

int Builder::buffer(const Buffer& buffer) {
  function_->buffers.push_back(buffer);
  return static_cast<int>(function_->buffers.size()) - 1;
}

Value Builder::load(int buffer, Value address, Value mask) {
  const Buffer& memory = function_->buffers[buffer];
  Inst inst{
      Op::Load, type_of(memory.storage).with_lanes(memory.width), {address}, attr::Access{buffer}};
  if (mask) inst.operands.push_back(mask);
  return append(std::move(inst));
}

void Builder::store(int buffer, Value address, Value value, Value mask) {
  Inst inst{Op::Store, kVoid, {address, value}, attr::Access{buffer}};
  if (mask) inst.operands.push_back(mask);
  append(std::move(inst));
}

Value Builder::splat(Value scalar, int lanes) {
  return append({Op::Splat, type(scalar).with_lanes(lanes), {scalar}});
}

Value Builder::pack(std::vector<Value> lanes) {
  const Type vector = type(lanes[0]).with_lanes(static_cast<int>(lanes.size()));
  return append({Op::Pack, vector, std::move(lanes)});
}

}  // namespace cellwise::ir
