#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "frontend/common/function_context.hpp"
#include "frontend/js/values/arithmetic.hpp"
#include "frontend/js/values/inputs.hpp"
#include "frontend/js/values/objects.hpp"

namespace cellwise::js {

/// Allocates the kernel's arrays and objects, and accesses the numbers in tables. It exists only at
/// compile time: each allocation becomes IR variables.
class Heap {
 public:
  Heap(frontend::FunctionContext& context, Arithmetic& arithmetic, Inputs& inputs)
      : context_(context), arithmetic_(arithmetic), inputs_(inputs) {}

  /// The table's numbers are not initialised.
  Local new_table(std::vector<int> extents, std::optional<Storage> storage, Site site, Span span);
  Object new_record(std::vector<Field> fields, bool is_list, Site site);
  /// The array or object that was allocated at a site, or null if none has been yet.
  const Value* find(Site site) const;
  /// The array, object or function in a value. The kernel faults if the value turns out to be none.
  Operand dereference(const Operand& object);

  /// The element as the number that the table would store.
  ir::Value convert(Table& table, const Operand& element);
  /// Sets one number of a new table. The position counts through all the axes.
  void initialize(const Local& local, int position, const Operand& element);
  void fill(const Local& local, const Operand& element, Span span);
  Value table_element(const Local& local, const Number& index);
  /// Indexes an argument. A vector with a computed index is first copied to a table.
  Value input_element(const Input& input, const Number& index);

  /// A vector from an argument has value semantics, so whatever keeps it gets a table of its own.
  Value copy_if_vector(const Value& value);
  /// Copies a part of an argument to a table. The kernel faults if their extents differ.
  Local copy_row(const Operand& row, const Shape& table);

  /// Refuses a write to what all cells share, and reports any other to the CopyCheck.
  void note_write(Identity& identity, Span span);
  /// Forbids changes to all that is reachable from a top-level constant.
  static void mark_shared(const Value& value);

 private:
  void register_object(Identity& identity, Site site, const Value& reference);
  Local copy_vector(const Input& vector);

  frontend::FunctionContext& context_;
  ir::Builder& builder_ = context_.builder;
  frontend::Regions& regions_ = context_.regions;
  frontend::LocalArrays& local_arrays_ = context_.local_arrays;
  CopyCheck& copies_ = context_.copies;
  Arithmetic& arithmetic_;
  Inputs& inputs_;

  std::deque<Table> tables_;
  std::deque<Record> records_;
  std::map<Site, Value> by_site_;
};

}  // namespace cellwise::js
