#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::ir {

/// Appends instructions to a function, exactly as asked: nothing is folded or shared.
class Builder {
 public:
  explicit Builder(Function& function) : function_(&function), blocks_{&function.body} {}

  Function& function() const { return *function_; }
  Type type(Value value) const { return (*function_)[value].type; }

  Value append(Inst inst);

  /// An operation whose type follows from its last operand.
  Value op(Op op, std::vector<Value> operands, Attributes attributes = {});

  Value constant(Type type, Bits bits);
  Value opaque(Type type, Bits bits);
  Value boolean(bool value) { return constant(kBool, value ? 1 : 0); }
  Value integer(std::int32_t value) { return constant(kInt32, value); }
  Value real(float value);
  Value real64(double value);

  Value cell(int axis) { return op(Op::Cell, {}, attr::Axis{axis}); }
  Value group_id(int axis = 0) { return op(Op::GroupId, {}, attr::Axis{axis}); }
  Value thread_id() { return op(Op::ThreadId, {}, attr::Axis{0}); }
  Value uniform(int slot, Type type = kInt32);
  /// The same Int, in a form that a driver's compiler cannot reason about. It is an OR with an
  /// unknown zero, because two exclusive ORs would cancel.
  Value hidden(Value integer);
  Value size(int axis);
  /// The cell's row-major position in the whole output, as an integer of either width.
  Value flat_cell(Type type = kInt32);
  /// The user's grid, of which axis 0 is the innermost.
  Value coordinate(int axis);
  Value grid_extent(int axis);
  /// An Int32 as an integer of either width.
  Value widened(Value integer, Type type);
  Value scalar(int parameter, int component = 0);
  /// Axis 0 is the outermost.
  Value extent(int parameter, int axis);
  /// Of a view, in numbers, and as wide as its addresses.
  Value offset(int parameter) { return address_word(parameter, 0); }
  Value stride(int parameter, int axis) { return address_word(parameter, axis + 1); }
  /// Reads an input, or reads back a slice.
  Value read(int parameter, std::vector<Value> indices, int component = 0);
  void write(int parameter, std::vector<Value> indices, Value value, int component = 0);
  void yield(std::vector<Value> components);

  int variable(Type type, int length = 0);
  Value get(int variable);
  void set(int variable, Value value);
  Value get_at(int variable, Value index);
  void set_at(int variable, Value index, Value value);

  /// Declares a fault site with this message, and emits a Fault for the current cell.
  void fault(Value condition, std::string message, Value detail);
  int fault_site(std::string message);
  void fault_in_no_cell(Value condition, int site);

  /// Appends a construct. Instructions go into its body until `close`.
  Value open(Op op, std::vector<Value> operands = {}, Attributes attributes = {});
  /// Instructions go to the end of `block` until `close`.
  void open(Block& block) { blocks_.push_back(&block); }
  void close() { blocks_.pop_back(); }
  const Block& current_block() const { return *blocks_.back(); }

  void exit(Value construct);
  void break_if(Value condition);
  /// Whether the current block ends in an Exit, after which nothing may be appended.
  bool has_exited() const;

  template <typename Then>
  Value if_then(Value condition, const Then& then) {
    const Value branch = open(Op::If, {condition});
    then();
    close();
    return branch;
  }

  template <typename Then, typename Otherwise>
  void if_else(Value condition, const Then& then, const Otherwise& otherwise) {
    open((*function_)[if_then(condition, then)].otherwise);
    otherwise();
    close();
  }

  /// `body` takes the number of the iteration.
  template <typename Body>
  void repeat(Value count, const Body& body) {
    body(open(Op::For, {count}));
    close();
  }

  int buffer(const Buffer& buffer);
  /// Loads the `Buffer::width` numbers at one address.
  Value load(int buffer, Value address, Value mask = {});
  void store(int buffer, Value address, Value value, Value mask = {});
  void atomic(int buffer, Op update, Value address, Value value) {
    op(Op::Atomic, {address, value}, attr::Update{buffer, update});
  }
  void barrier() { append({.op = Op::Barrier}); }
  Value exchange(Value value, int distance) { return op(Op::Exchange, {integer(distance), value}); }

  Value splat(Value scalar, int lanes);
  Value pack(std::vector<Value> lanes);
  Value extract(Value vector, int lane) { return op(Op::Extract, {vector}, attr::Lane{lane}); }

 private:
  Value long_uniform(int slot);
  Value address_word(int parameter, int number);

  Function* function_;
  std::vector<Block*> blocks_;
};

/// The type that a rule gives for this data type. The rule must depend on nothing else.
Type apply_rule(TypeRule rule, Type data);
/// The type of what `Builder::op` makes.
Type result_type(const Function& function, Op op, const std::vector<Value>& operands);

}  // namespace cellwise::ir
