#pragma once

#include <functional>

#include "frontend/js/lower/array_methods.hpp"
#include "frontend/js/lower/builtins.hpp"
#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/globals.hpp"
#include "frontend/js/lower/inliner.hpp"
#include "frontend/js/lower/members.hpp"

namespace cellwise::js {

/// Works out what a call expression calls, and hands the call to whatever lowers that.
class Calls {
 public:
  Calls(Context& context, Globals& globals, Members& members, Inliner& inliner,
        ArrayMethods& array_methods, Builtins& builtins)
      : context_(context),
        globals_(globals),
        members_(members),
        inliner_(inliner),
        array_methods_(array_methods),
        builtins_(builtins) {}

  Value call(const Node& node);
  /// Refuses a callee that is not a function.
  Value invoke(const Operand& callee, Arguments arguments, const Node& call);

 private:
  /// What `use` gives, or `undefined` if `link` is optional, as in `f?.()`, and its operand absent.
  Value unless_absent(const Operand& operand, const Node& link, const std::function<Value()>& use);
  Value call_method(const Operand& receiver, const Node& callee, Arguments arguments,
                    const Node& call);

  Context& context_;
  const Program& program_ = context_.program;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Heap& heap_ = context_.heap;
  Slots& slots_ = context_.slots;
  Operands& operands_ = context_.operands;
  Control& control_ = context_.control;
  Globals& globals_;
  Members& members_;
  Inliner& inliner_;
  ArrayMethods& array_methods_;
  Builtins& builtins_;
};

}  // namespace cellwise::js
