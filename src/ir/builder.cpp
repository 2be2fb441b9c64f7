#include "ir/builder.hpp"

#include <fmt/core.h>

#include <bit>

#include "cellwise/error.hpp"
#include "ir/limits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::ir {

Type result_type(const Function& function, Op op, const std::vector<Value>& operands) {
  const Type last = function[operands.back()].type;
  if (op == Op::Bitcast) return (last.scalar == Scalar::Int ? kFloat : kInt).with_lanes(last.lanes);
  switch (info(op).typing) {
    case Typing::Predicate: return kBool.with_lanes(last.lanes);
    case Typing::ToInt: return kInt.with_lanes(last.lanes);
    case Typing::ToFloat: return kFloat.with_lanes(last.lanes);
    case Typing::ToNumber: return kNumber;
    default: return last;
  }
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

Value Builder::op(Op op, std::vector<Value> operands) {
  const Type type = result_type(*function_, op, operands);
  return append({.op = op, .type = type, .operands = std::move(operands)});
}

Value Builder::native(Op op, std::vector<Value> operands) {
  const Value value = this->op(op, std::move(operands));
  (*function_)[value].native = true;
  return value;
}

Value Builder::constant(Type type, std::int32_t bits) {
  return append({.op = Op::Constant, .type = type, .id = bits});
}

Value Builder::real(float value) { return constant(kFloat, std::bit_cast<std::int32_t>(value)); }

Value Builder::cell(int axis) { return append({.op = Op::Cell, .type = kInt, .id = axis}); }

Value Builder::uniform(int slot, Type type) {
  return append({.op = Op::Uniform, .type = type, .id = slot});
}

Value Builder::size(int axis) { return uniform(slot::kSize + axis); }

Value Builder::flat_cell() {
  Value flat = cell(2);
  for (const int axis : {1, 0}) flat = op(Op::Add, {op(Op::Mul, {flat, size(axis)}), cell(axis)});
  return flat;
}

Value Builder::scalar(int parameter, int component) {
  return uniform(slot::of_parameter(*function_, parameter) + component,
                 type_of(function_->parameters[parameter].element.storage));
}

Value Builder::extent(int parameter, int axis) {
  return uniform(slot::of_parameter(*function_, parameter) + axis);
}

Value Builder::read(int parameter, std::vector<Value> indices, int component) {
  return append({.op = Op::Read,
                 .type = type_of(function_->parameters[parameter].element.storage),
                 .operands = std::move(indices),
                 .id = parameter,
                 .aux = component});
}

void Builder::yield(std::vector<Value> components) {
  append({.op = Op::Yield, .operands = std::move(components)});
}

int Builder::variable(Type type, int length) {
  function_->variables.push_back({type, length});
  return static_cast<int>(function_->variables.size()) - 1;
}

Value Builder::get(int variable) {
  return append({.op = Op::Get, .type = function_->variables[variable].type, .id = variable});
}

void Builder::set(int variable, Value value) {
  append({.op = Op::Set, .operands = {value}, .id = variable});
}

Value Builder::get_at(int variable, Value index) {
  const Type type = function_->variables[variable].type;
  return append({.op = Op::GetAt, .type = type, .operands = {index}, .id = variable});
}

void Builder::set_at(int variable, Value index, Value value) {
  append({.op = Op::SetAt, .operands = {index, value}, .id = variable});
}

void Builder::fault(Value condition, std::string message, Value detail) {
  const int site = static_cast<int>(function_->fault_sites.size());
  function_->fault_sites.push_back({std::move(message)});
  append({.op = Op::Fault, .operands = {condition, flat_cell(), detail}, .id = site});
}

Value Builder::open(Op op, std::vector<Value> operands) {
  const Value construct =
      append({.op = op, .type = op == Op::For ? kInt : kVoid, .operands = std::move(operands)});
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
  Inst inst{.op = Op::Load,
            .type = type_of(memory.storage).with_lanes(memory.width),
            .operands = {address},
            .id = buffer};
  if (mask) inst.operands.push_back(mask);
  return append(std::move(inst));
}

void Builder::store(int buffer, Value address, Value value, Value mask) {
  Inst inst{.op = Op::Store, .operands = {address, value}, .id = buffer};
  if (mask) inst.operands.push_back(mask);
  append(std::move(inst));
}

}  // namespace cellwise::ir
