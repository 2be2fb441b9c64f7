// Variables, constants and destructuring.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/js/lower/library.hpp"
#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {

using Role = Symbol::Role;

Value Lowering::load_name(const Node& name) {
  const Symbol* symbol = name.symbol;
  if (symbol == nullptr || symbol->owner == nullptr) {
    if (std::optional<Value> native = find_native(name.text)) return *native;
    if (symbol != nullptr) return load_global(*symbol, name);
    if (std::optional<Value> constant = find_constant(name.text)) return *constant;
    if (std::optional<Value> global = library_member("", name.text)) return *global;
    refuse_unknown(name);
  }
  if (symbol->role == Role::Function) {
    return find_native(name.text).value_or(Closure{&(*symbol->declaration)[1], &frame_of(*symbol)});
  }
  Binding& binding = binding_of(name);
  if (binding.slot == nullptr) return binding.value;
  if (!regions_.is_open(binding.assigned_in)) {
    binding.slot->used = true;
    memory_.admit(*binding.slot, kUndefined);
  }
  return memory_.load(*binding.slot, name);
}

Value Lowering::load_global(const Symbol& symbol, const Node& reader) {
  Frame& top_level = frames_.front();
  const Node& declarator = *symbol.declaration;
  if (symbol.role == Role::Function) return Closure{&declarator[1], &top_level};
  if (std::optional<Value> constant = find_constant(symbol.name)) return *constant;
  if (declarator.children[1] == nullptr) return Nothing{};
  if (!top_level.bindings.contains(&symbol)) {
    if (std::ranges::count(constants_in_progress_, &declarator) > 0) {
      refuse(reader.span, fmt::format("'{}' is needed to compute itself", symbol.name));
    }
    constants_in_progress_.push_back(&declarator);
    Frame* user = std::exchange(frame_, &top_level);
    const Lessons::Site context = std::exchange(memory_.context, 0);
    std::deque<Activation> callers(1);
    callers.swap(activations_);
    in_prologue([&] { bind_source(declarator[0], declarator[1], true); });
    callers.swap(activations_);
    memory_.context = context;
    frame_ = user;
    constants_in_progress_.pop_back();
  }
  return top_level.bindings.at(&symbol).value;
}

std::optional<Value> Lowering::find_constant(const std::string& name) {
  const auto found = constants_.find(name);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Value> Lowering::find_native(const std::string& name) const {
  const auto found = std::ranges::find(function_.natives, name, &ir::NativeFunction::name);
  if (found == function_.natives.end()) return std::nullopt;
  return Native{static_cast<int>(found - function_.natives.begin())};
}

void Lowering::refuse_unknown(const Node& name) const {
  std::vector<std::string> known = library_members("");
  for (const Symbol& symbol : program_.symbols) {
    const bool is_near = symbol.owner == nullptr || symbol.owner == frame_->function;
    if (is_near) known.push_back(symbol.name);
  }
  for (const auto& [constant, value] : constants_) known.push_back(constant);
  std::string fix = suggest(name.text, known,
                            "A kernel cannot see the program around it: pass this as an argument "
                            "or a constant, or add it as a helper.");
  if (std::ranges::count(known, name.text) > 0)
    fix = "It is declared in another block. Declare it before that one.";
  if (library_member("Math", name.text)) fix = fmt::format("Did you mean 'Math.{}'?", name.text);
  if (name.text == "console") fix = "A kernel cannot print. Return the value to see it.";
  refuse(name.span, fmt::format("'{}' is not defined", name.text), fix);
}

Frame& Lowering::frame_of(const Symbol& symbol) const {
  Frame* frame = frame_;
  while (frame->function != symbol.owner) frame = frame->parent;
  return *frame;
}

Binding& Lowering::binding_of(const Node& name) {
  auto& bindings = frame_of(*name.symbol).bindings;
  const auto found = bindings.find(name.symbol);
  if (found == bindings.end() || !regions_.is_open(found->second.declared_in)) {
    const Span declaration = name.symbol->declaration->span;
    if (name.symbol->owner == frame_->function || name.span.begin < declaration.begin) {
      refuse(name.span, fmt::format("'{}' is used before it has a value", name.text),
             fmt::format("Move this after its declaration at {}.", locate(declaration)));
    }
    refuse(name.span, fmt::format("'{}' does not exist where this function is called", name.text),
           "Call the function inside that variable's block, or pass the value as an argument.");
  }
  return found->second;
}

/// A `var`, or a `let` that a switch may jump over, can be used before its declaration has run.
void Lowering::enter_scope(const Node& scope) {
  for (const Symbol* symbol : scope.symbols) {
    if (symbol->varies && (symbol->role == Role::Var || scope.kind == Kind::Switch)) {
      declare_unassigned(*symbol, scope);
    }
  }
}

void Lowering::leave_scope(const Node& scope) {
  for (const Symbol* symbol : scope.symbols) frame_->bindings.erase(symbol);
}

void Lowering::declare_unassigned(const Symbol& symbol, const Node& node) {
  Binding& binding = frame_->bindings[&symbol] = {.declared_in = regions_.current()};
  if (!symbol.varies) return;
  binding.slot = &memory_.new_slot(site(node, symbol.name));
  // Only a variable that may be read too early pays for being `undefined`.
  if ((lessons_.about(binding.slot->site).types & kUndefined) != 0) {
    memory_.store(*binding.slot, {Nothing{}, node.span});
  }
}

void Lowering::initialize(const Node& name, const Operand& operand) {
  const Symbol& symbol = *name.symbol;
  if (symbol.owner == nullptr) {
    Memory::share(frame_->bindings[&symbol].value = memory_.hold(operand.value));
  } else if (!symbol.varies) {
    frame_->bindings[&symbol] = {memory_.hold(operand.value), nullptr, regions_.current()};
  } else {
    if (!frame_->bindings.contains(&symbol)) declare_unassigned(symbol, name);
    assign(name, operand);
  }
}

void Lowering::assign(const Node& name, const Operand& operand) {
  Binding& binding = binding_of(name);
  // In the variable's own block no earlier code can run again, so it may take on any new shape.
  const bool keeps_type = operand.value.types() != kReference && binding.slot->chosen < 0;
  if (!keeps_type && binding.declared_in == regions_.current()) {
    binding.slot = &memory_.new_slot(site(name, "renewed"));
  }
  memory_.store(*binding.slot, operand);
  if (!regions_.is_open(binding.assigned_in)) binding.assigned_in = regions_.current();
}

/// `[a, b] = [b, a]` makes no array, so each value keeps its own type.
void Lowering::bind_source(const Node& pattern, const Node& source, bool declares) {
  const auto is_rest = [](const Node* part) {
    return part != nullptr && part->kind == Kind::Spread;
  };
  if (pattern.kind != Kind::Array || source.kind != Kind::Array ||
      std::ranges::any_of(pattern.children, is_rest)) {
    return bind(pattern, operand(source), declares);
  }
  std::vector<Operand> values = spread(source.children, source);
  values.resize(std::max(values.size(), pattern.children.size()), {Nothing{}, source.span});
  for (std::size_t i = 0; i < pattern.children.size(); ++i) {
    if (pattern.children[i] != nullptr) bind(pattern[i], values[i], declares);
  }
}

void Lowering::bind(const Node& pattern, const Operand& given, bool declares) {
  const Budget::Step step(budget_, pattern.span);
  switch (pattern.kind) {
    case Kind::Name: return declares ? initialize(pattern, given) : assign(pattern, given);
    case Kind::Member: return store(reference(pattern), given);
    case Kind::Array: return bind_elements(pattern, given, declares);
    case Kind::Assign: {
      const Value missing = arithmetic_.binary("===", given, {Nothing{}});
      const Value value = choose(
          pattern, *missing.as<Boolean>(), [&] { return operand(pattern[1]); },
          [&] { return given; }, Use::Value);
      return bind(pattern[0], {value, given.span}, declares);
    }
    default:
      for (const Node* part : pattern.children) {
        if (part->kind == Kind::Spread) {
          refuse(part->span, "cannot gather the rest of an object", "Name each member.");
        }
        const Operand key = operand((*part)[0]);
        const Node& target = (*part)[1];
        const Value value =
            target.kind == Kind::Assign
                ? property(given.value.as_reference(), key_name(key), *part).value_or(Nothing{})
                : member(given, key, *part);
        bind(target, {value, part->span}, declares);
      }
  }
}

void Lowering::bind_elements(const Node& pattern, const Operand& array, bool declares) {
  for (int i = 0; i < std::ssize(pattern.children); ++i) {
    const Node* part = pattern.children[i];
    if (part == nullptr) continue;
    if (part->kind == Kind::Spread) {
      std::vector<Operand> rest = memory_.elements(array, *part);
      rest.erase(rest.begin(), rest.begin() + std::min<std::ptrdiff_t>(i, std::ssize(rest)));
      bind((*part)[0], {memory_.new_array(rest, site(*part), part->span), part->span}, declares);
    } else {
      const Operand index{Number{.known = static_cast<double>(i)}, part->span};
      bind(*part, {member(array, index, *part), part->span}, declares);
    }
  }
}

}  // namespace cellwise::js
