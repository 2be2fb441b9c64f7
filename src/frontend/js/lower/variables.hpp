#pragma once

#include <functional>
#include <map>
#include <optional>

#include "frontend/common/environment.hpp"
#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/globals.hpp"

namespace cellwise::js {

/// JavaScript's rules for local variables, parameters and `this`.
class Variables {
 public:
  Variables(Context& context, Globals& globals) : context_(context), globals_(globals) {}

  /// Makes a frame for a call the current one, and returns the caller's.
  frontend::FrameId enter_call(const Closure& closure, const std::optional<Value>& receiver);
  /// Goes back to the caller's frame. The call's variables are kept only if `result` may use them.
  void leave_call(frontend::FrameId caller, const Value& result);
  /// Runs `lower` where only the top-level names are visible.
  void at_top_level(const std::function<void()>& lower);
  void enter_scope(const Node& scope);
  void leave_scope(const Node& scope);

  Value load(const Node& name);
  Value load_this() const;
  /// The value of a function expression that stands here.
  Closure closure(const Node& function) { return closure(function, environment_.current()); }
  /// JavaScript gives each iteration its own copy of the variables that a `for` declares.
  void move_into_loop(const Node& loop);
  /// Whether a Name's variable never changes, and holds a number that is known at compile time.
  bool is_known_number(const Node& name);

  /// Declares a variable that is given no value, unless it is declared already.
  void declare(const Node& name);
  void initialize(const Node& name, const Operand& operand);
  void assign(const Node& name, const Operand& operand);

 private:
  /// A variable has a slot if it may change, and otherwise a value.
  struct Variable {
    Value value;
    Slot* slot = nullptr;
    /// How many loops have a new one in each iteration.
    int loop_depth = 0;

    bool is_known_number() const { return value.is<Number>() && !value.as<Number>()->code; }
  };
  using Binding = frontend::Environment<Variable>::Binding;

  Closure closure(const Node& function, frontend::FrameId frame);
  /// Refuses a Name whose declaration has not surely run.
  Binding& binding_of(const Node& name);
  void declare_unassigned(const Symbol& symbol, const Node& node);

  Context& context_;
  frontend::Sites& sites_ = context_.sites;
  frontend::Regions& regions_ = context_.regions;
  Inferences& inferences_ = context_.inferences;
  Heap& heap_ = context_.heap;
  Slots& slots_ = context_.slots;
  Globals& globals_;

  frontend::Environment<Variable> environment_{regions_};
  /// The value of `this` in each call of a method.
  std::map<frontend::FrameId, Value> receivers_;
};

}  // namespace cellwise::js
