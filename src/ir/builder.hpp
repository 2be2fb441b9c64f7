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

  /// An elementwise operation, whose type follows from its operands.
  Value op(Op op, std::vector<Value> operands);
  /// The same with `Inst::native` set.
  Value native(Op op, std::vector<Value> operands);

  Value constant(Type type, std::int32_t bits);
  Value boolean(bool value) { return constant(kBool, value ? 1 : 0); }
  Value integer(std::int32_t value) { return constant(kInt, value); }
  Value real(float value);

  Value cell(int axis);
  Value uniform(int slot, Type type = kInt);
  Value size(int axis);
  /// The cell's row-major position in the whole output.
  Value flat_cell();
  Value scalar(int parameter, int component = 0);
  /// Axis 0 is the outermost.
  Value extent(int parameter, int axis);
  Value read(int parameter, std::vector<Value> indices, int component = 0);
  void yield(std::vector<Value> components);

  int variable(Type type, int length = 0);
  Value get(int variable);
  void set(int variable, Value value);
  Value get_at(int variable, Value index);
  void set_at(int variable, Value index, Value value);

  /// Adds a site with this message, and a fault there for the current cell.
  void fault(Value condition, std::string message, Value detail);

  /// Appends an If, Scope, Loop or For. Instructions go into its body until `close`.
  Value open(Op op, std::vector<Value> operands = {});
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

  /// `body` takes the round's number.
  template <typename Body>
  void repeat(Value count, const Body& body) {
    body(open(Op::For, {count}));
    close();
  }

  int buffer(const Buffer& buffer);
  /// One address's worth of a buffer.
  Value load(int buffer, Value address, Value mask = {});
  void store(int buffer, Value address, Value value, Value mask = {});
  void barrier() { append({.op = Op::Barrier}); }

 private:
  Function* function_;
  std::vector<Block*> blocks_;
};

/// The type of an elementwise operation.
Type result_type(const Function& function, Op op, const std::vector<Value>& operands);

}  // namespace cellwise::ir
