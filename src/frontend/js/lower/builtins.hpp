#pragma once

#include <string>

#include "frontend/js/lower/array_methods.hpp"
#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/globals.hpp"
#include "frontend/js/lower/outputs.hpp"
#include "ir/random.hpp"

namespace cellwise::js {

/// Lowers the calls of functions that have no JavaScript source: the library's, and native ones.
class Builtins {
 public:
  Builtins(Context& context, Outputs& outputs, Globals& globals, ArrayMethods& array_methods)
      : context_(context), outputs_(outputs), globals_(globals), array_methods_(array_methods) {}

  Value call(const std::string& path, Arguments arguments, const Node& call);
  /// `index` is the function's position in `Signature::natives`.
  Value call_native(int index, Arguments arguments, const Node& call);

 private:
  Context& context_;
  ir::Function& function_ = context_.function;
  ir::Builder& builder_ = context_.builder;
  frontend::Sites& sites_ = context_.sites;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Inputs& inputs_ = context_.inputs;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;
  Outputs& outputs_;
  Globals& globals_;
  ArrayMethods& array_methods_;

  ir::RandomStream random_;
};

}  // namespace cellwise::js
