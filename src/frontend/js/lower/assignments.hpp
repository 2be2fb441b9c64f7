#pragma once

#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/members.hpp"
#include "frontend/js/lower/variables.hpp"

namespace cellwise::js {

/// A Name or Member with its subexpressions evaluated, so that `a[i++] += 1` evaluates them once.
struct Place {
  const Node& node;
  Operand object;
  Operand key;
};

/// Lowers what stands on the left of `=`: a variable, a member or a destructuring pattern.
class Assignments {
 public:
  Assignments(Context& context, Variables& variables, Members& members)
      : context_(context), variables_(variables), members_(members) {}

  Place place(const Node& target);
  Value load(const Place& place);
  void store(const Place& place, const Operand& value);

  /// Gives each target of a pattern its part of the value. With `declares`, the names in the
  /// pattern are new variables.
  void bind(const Node& pattern, const Operand& given, bool declares);
  /// Evaluates the expression `source`, and binds the pattern to it.
  void bind_source(const Node& pattern, const Node& source, bool declares);

 private:
  void bind_elements(const Node& pattern, const Operand& array, bool declares);
  void bind_properties(const Node& pattern, const Operand& given, bool declares);

  Context& context_;
  frontend::Budget& budget_ = context_.budget;
  frontend::Sites& sites_ = context_.sites;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;
  Control& control_ = context_.control;
  Variables& variables_;
  Members& members_;
};

}  // namespace cellwise::js
