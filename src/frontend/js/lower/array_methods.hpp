#pragma once

#include <optional>
#include <string>

#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/members.hpp"

namespace cellwise::js {

/// Lowers the constructors of arrays, and those of their methods that keep the length known.
class ArrayMethods {
 public:
  ArrayMethods(Context& context, Members& members) : context_(context), members_(members) {}

  /// `path` is a constructor such as "Float32Array", or its "from".
  Value construct(const std::string& path, Arguments arguments, const Node& call);
  Value call(const Operand& array, const Operand& name, Arguments arguments, const Node& call);

 private:
  /// Without a callback, this copies the array.
  Value map(const Operand& array, std::optional<Storage> storage, const Operand* callback,
            const Node& call);
  Value search(const Operand& array, const std::string& method, const Operand& sought,
               const Node& call);
  Value reduce(const Operand& array, Arguments arguments, const Node& call);
  Value slice(const Operand& array, Arguments arguments, const Node& call);
  /// Refuses anything but a whole number that is known at compile time.
  int known_integer(const Operand& operand);

  Context& context_;
  ir::Builder& builder_ = context_.builder;
  frontend::Sites& sites_ = context_.sites;
  frontend::ControlFlow& flow_ = context_.flow;
  Evaluator& evaluator_ = context_.evaluator;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Inputs& inputs_ = context_.inputs;
  Heap& heap_ = context_.heap;
  Slots& slots_ = context_.slots;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;
  Control& control_ = context_.control;
  Members& members_;
};

}  // namespace cellwise::js
