#pragma once

#include <functional>

#include "frontend/common/function_context.hpp"
#include "frontend/js/lower/operands.hpp"
#include "frontend/js/values/arithmetic.hpp"
#include "frontend/js/values/arrays.hpp"
#include "frontend/js/values/slots.hpp"

namespace cellwise::js {

using frontend::ExitTarget;

/// Branches and loops on JavaScript values, for statements, operators and array methods alike.
class Control {
 public:
  Control(frontend::FunctionContext& context, Inferences& inferences, Arithmetic& arithmetic,
          Heap& heap, Slots& slots, Arrays& arrays, Operands& operands)
      : context_(context),
        inferences_(inferences),
        arithmetic_(arithmetic),
        heap_(heap),
        slots_(slots),
        arrays_(arrays),
        operands_(operands) {}

  /// If the test is known at compile time, only the side that it selects is lowered.
  void branch(
      const Boolean& test, const std::function<void()>& then,
      const std::function<void()>& otherwise = [] {});
  /// A branch that gives the value of the side that ran, as `?:` does.
  Value choose(const Node& node, const Boolean& test, const std::function<Operand()>& if_true,
               const std::function<Operand()>& if_false, Use use);
  /// Whether the operand is the array, object or function that it may be. Often that is certain, as
  /// for a variable that only starts as `null`, and the code for the other case cannot be compiled.
  /// The kernel is then lowered again, with this giving true, and a fault where that is wrong.
  Boolean presence(const Operand& operand);
  /// As `ControlFlow::loop`, and tells the CopyCheck about the loop.
  void loop(ir::Value count, const std::function<void(ExitTarget&)>& iteration);
  /// A loop over the elements of an array.
  void for_each(const Operand& given, const Node& reader,
                const std::function<void(const Operand& element, const Number& index,
                                         ExitTarget& loop)>& iteration);

 private:
  frontend::FunctionContext& context_;
  frontend::Sites& sites_ = context_.sites;
  frontend::ControlFlow& flow_ = context_.flow;
  CopyCheck& copies_ = context_.copies;
  Inferences& inferences_;
  Arithmetic& arithmetic_;
  Heap& heap_;
  Slots& slots_;
  Arrays& arrays_;
  Operands& operands_;
};

}  // namespace cellwise::js
