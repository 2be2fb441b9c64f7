#include "frontend/js/lower/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cellwise::js {
namespace {

bool is_arrow(frontend::NodeId function) {
  return function != nullptr && static_cast<const Node*>(function)->kind == Kind::Arrow;
}

}  // namespace

frontend::FrameId Variables::enter_call(const Closure& closure,
                                        const std::optional<Value>& receiver) {
  const frontend::FrameId frame = environment_.new_frame(closure.function, closure.frame);
  if (receiver) receivers_.emplace(frame, *receiver);
  return environment_.switch_to(frame);
}

void Variables::leave_call(frontend::FrameId caller, const Value& result) {
  // A function that is returned, alone or in an object, still needs the variables around it.
  if (!result.is<Closure, Object>()) environment_.forget_all();
  environment_.switch_to(caller);
}

void Variables::at_top_level(const std::function<void()>& lower) {
  const frontend::FrameId user = environment_.switch_to(frontend::kTopLevelFrame);
  lower();
  environment_.switch_to(user);
}

/// A `var`, or a `let` that a switch may jump over, can be used before its declaration has run.
void Variables::enter_scope(const Node& scope) {
  for (const Symbol* symbol : scope.symbols) {
    if (symbol->varies && (symbol->role == Symbol::Role::Var || scope.kind == Kind::Switch)) {
      declare_unassigned(*symbol, scope);
    }
  }
}

void Variables::leave_scope(const Node& scope) {
  for (const Symbol* symbol : scope.symbols) environment_.forget(symbol);
}

Value Variables::load(const Node& name) {
  const Symbol* symbol = name.symbol;
  if (symbol == nullptr || symbol->owner == nullptr) {
    return globals_.resolve(name, environment_.function_of(environment_.current()));
  }
  if (symbol->role == Symbol::Role::Function) {
    const Closure declared =
        closure((*symbol->declaration)[1], environment_.frame_of(symbol->owner));
    return globals_.find_native(name.text).value_or(declared);
  }
  const Binding& binding = binding_of(name);
  Slot* slot = binding.meaning.slot;
  if (slot == nullptr) return binding.meaning.value;
  if (!environment_.is_definitely_assigned(binding)) {
    // The declaration has been emitted already, so storing `undefined` there takes another attempt.
    slot->used = true;
    slots_.widen(*slot, kUndefined);
  }
  return slots_.load(*slot, name);
}

Closure Variables::closure(const Node& function, frontend::FrameId frame) {
  Closure made{&function, frame};
  if (slots_.loop_depth() == 0) return made;
  std::set<frontend::NodeId> around;
  for (auto each = frame; each != frontend::kTopLevelFrame; each = environment_.parent_of(each))
    around.insert(environment_.function_of(each));
  std::set<const Symbol*> followed;
  for (std::vector<const Node*> pending{&function}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == nullptr) continue;
    pending.insert(pending.end(), node->children.begin(), node->children.end());
    if (node->kind == Kind::This && function.kind == Kind::Arrow) {
      const Value receiver = load_this();
      if (const auto* object = receiver.representative().as<Object>())
        made.loop_depth = std::max(made.loop_depth, object->record->loop_depth);
    }
    if (node->symbol == nullptr || !around.contains(node->symbol->owner)) continue;
    if (node->symbol->role == Symbol::Role::Function && followed.insert(node->symbol).second)
      pending.push_back(node->symbol->declaration->children[1]);
    const Binding* binding = environment_.find(node->symbol, node->symbol->owner);
    if (binding != nullptr && !binding->meaning.is_known_number())
      made.loop_depth = std::max(made.loop_depth, binding->meaning.loop_depth);
  }
  return made;
}

void Variables::move_into_loop(const Node& loop) {
  for (const Symbol* symbol : loop.symbols) {
    if (Binding* binding = environment_.find(symbol, symbol->owner)) ++binding->meaning.loop_depth;
  }
}

Value Variables::load_this() const {
  frontend::FrameId frame = environment_.current();
  while (is_arrow(environment_.function_of(frame))) frame = environment_.parent_of(frame);
  const auto receiver = receivers_.find(frame);
  return receiver != receivers_.end() ? receiver->second : Builtin{"this"};
}

bool Variables::is_known_number(const Node& name) {
  return binding_of(name).meaning.is_known_number();
}

Variables::Binding& Variables::binding_of(const Node& name) {
  const Symbol& symbol = *name.symbol;
  if (Binding* binding = environment_.find(&symbol, symbol.owner)) return *binding;
  const Span declaration = symbol.declaration->span;
  const bool is_own = symbol.owner == environment_.function_of(environment_.current());
  if (is_own || name.span.begin < declaration.begin) {
    refuse(name.span, fmt::format("'{}' is used before it has a value", name.text),
           fmt::format("Move this after its declaration at {}.", locate(declaration)));
  }
  refuse(name.span, fmt::format("'{}' does not exist where this function is called", name.text),
         "Call the function inside that variable's block, or pass the value as an argument.");
}

void Variables::declare(const Node& name) {
  if (!environment_.is_declared(name.symbol)) declare_unassigned(*name.symbol, name);
}

void Variables::declare_unassigned(const Symbol& symbol, const Node& node) {
  Variable& variable = environment_.declare(&symbol, {.loop_depth = slots_.loop_depth()}).meaning;
  if (!symbol.varies) return;
  variable.slot = &slots_.create(sites_.of(&node, symbol.name));
  // Only a variable that may be read before its first assignment needs to start as `undefined`.
  if ((inferences_.about(variable.slot->site).types & kUndefined) != 0) {
    slots_.store(*variable.slot, {Nullish{}, node.span});
  }
}

void Variables::initialize(const Node& name, const Operand& operand) {
  const Symbol& symbol = *name.symbol;
  if (symbol.owner == nullptr) {
    globals_.define(symbol, heap_.copy_if_vector(operand.value));
  } else if (!symbol.varies) {
    environment_.declare(
        &symbol, {.value = heap_.copy_if_vector(operand.value), .loop_depth = slots_.loop_depth()});
  } else {
    declare(name);
    assign(name, operand);
  }
}

void Variables::assign(const Node& name, const Operand& operand) {
  Binding& binding = binding_of(name);
  Slot*& slot = binding.meaning.slot;
  // In the variable's own block, no earlier code can run again and see the new value. So the
  // variable may move to a new slot there, and take on another shape.
  const bool involves_reference = operand.value.types() == kReference || slot->chosen >= 0;
  if (involves_reference && binding.declared_in == regions_.current()) {
    slot = &slots_.create(sites_.of(&name, "renewed"));
  }
  slots_.store(*slot, operand);
  environment_.note_assignment(binding);
}

}  // namespace cellwise::js
