#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/common/function_context.hpp"
#include "frontend/js/values/arithmetic.hpp"
#include "frontend/js/values/heap.hpp"
#include "frontend/js/values/inputs.hpp"
#include "frontend/js/values/slots.hpp"

namespace cellwise::js {

/// Reads and writes the elements of any kind of array (an argument, a table or a list), and the
/// fields of objects.
class Arrays {
 public:
  Arrays(frontend::FunctionContext& context, Arithmetic& arithmetic, Inputs& inputs, Heap& heap,
         Slots& slots)
      : context_(context), arithmetic_(arithmetic), inputs_(inputs), heap_(heap), slots_(slots) {}

  /// Makes a table if all the elements are numbers or booleans, and otherwise a list. With a
  /// `shape`, the elements are grouped into rows.
  Value create(std::span<const Operand> elements, Site site, Span span,
               std::span<const int> shape = {});

  Number length(const Value& given);
  Value element(const Value& array, const Number& index, const Node& reader);
  /// All the elements of an array whose length is known at compile time.
  std::vector<Operand> elements(const Operand& array, const Node& reader);
  /// Empty where there is no such field.
  std::optional<Value> field(const Object& object, const std::string& name, const Node& reader);

  void set_element(const Operand& array, const Number& index, const Operand& element, Span span);
  void set_field(const Operand& object, const std::string& name, const Operand& value, Span span);

 private:
  Value list_element(const Object& list, const Number& index, const Node& reader);
  void set_row(const Local& row, const Operand& given, Span span);

  frontend::FunctionContext& context_;
  ir::Builder& builder_ = context_.builder;
  frontend::Budget& budget_ = context_.budget;
  frontend::Sites& sites_ = context_.sites;
  frontend::LocalArrays& local_arrays_ = context_.local_arrays;
  CopyCheck& copies_ = context_.copies;
  Arithmetic& arithmetic_;
  Inputs& inputs_;
  Heap& heap_;
  Slots& slots_;
};

}  // namespace cellwise::js
