// `this`, and the calls of what the library provides.

#include <fmt/core.h>

#include "frontend/js/lower/library.hpp"
#include "frontend/js/lower/lowering.hpp"

namespace cellwise::js {
namespace {

constexpr std::size_t kChannels = 4;

bool has_axes(const std::string& path) { return path == "this.thread" || path == "this.output"; }

}  // namespace

std::optional<Value> Lowering::builtin_property(const std::string& path, const std::string& name,
                                                const Node& reader) {
  if (has_axes(path)) {
    if (name != "x" && name != "y" && name != "z") return std::nullopt;
    const int axis = name[0] - 'x';
    return arithmetic_.from(path == "this.thread" ? builder_.cell(axis) : builder_.size(axis));
  }
  if (path == "this" && !library_member(path, name)) return find_helper(name, reader);
  if (path != "this.constants") return library_member(path, name);
  if (std::optional<Value> given = find_constant(name)) return given;
  const auto global = program_.globals.find(name);
  if (global == program_.globals.end() || global->second->role == Symbol::Role::Function) {
    return std::nullopt;
  }
  return load_global(*global->second, reader);
}

/// gpu.js lets a helper be called as `this.name(...)`.
std::optional<Value> Lowering::find_helper(const std::string& name, const Node& reader) {
  if (std::optional<Value> native = find_native(name)) return native;
  const auto global = program_.globals.find(name);
  if (global == program_.globals.end()) return std::nullopt;
  const Value value = load_global(*global->second, reader);
  return value.is_function() ? std::optional(value) : std::nullopt;
}

std::vector<std::string> Lowering::builtin_properties(const std::string& path) const {
  if (has_axes(path)) return {"x", "y", "z"};
  if (path != "this.constants") return library_members(path);
  std::vector<std::string> names;
  names.reserve(constants_.size());
  for (const auto& [name, value] : constants_) names.push_back(name);
  for (const auto& [name, symbol] : program_.globals) {
    if (symbol->role != Symbol::Role::Function) names.push_back(name);
  }
  return names;
}

Value Lowering::call_builtin(const std::string& path, Arguments arguments, const Node& call) {
  if (const NumericFunction* function = find_numeric_function(path)) {
    require_arguments(function->arity, arguments, call);
    std::vector<Number> numbers;
    // A callback such as `Math.abs` is also given an index and an array.
    for (const Operand& argument :
         function->arity > 0 ? arguments.first(function->arity) : arguments) {
      numbers.push_back(number(argument));
    }
    return function->apply(arithmetic_, numbers);
  }
  if (path == "Math.random") {
    if (!constants_in_progress_.empty()) {
      refuse(call.span, "a top-level constant cannot be random",
             "Draw the number inside the kernel, or pass it as an argument.");
    }
    return arithmetic_.from(random_.next(builder_));
  }
  if (path == "Boolean" || path == "Array.isArray") {
    require_arguments(1, arguments, call);
    const Value value = memory_.settle(arguments[0].value);
    return path == "Boolean" ? truth(value)
                             : Boolean{.known = Memory::is_array(value.as_reference())};
  }
  if (path == "this.color") {
    set_color(arguments, call);
    return Nothing{};
  }
  if (is_array_constructor(path.substr(0, path.find('.')))) {
    return construct_array(path, arguments, call);
  }
  refuse(call.span, fmt::format("'{}' is not a function", path));
}

void Lowering::require_arguments(std::size_t least, Arguments arguments, const Node& call) {
  if (arguments.size() >= least) return;
  refuse(call.span, fmt::format("{} needs {} argument{}, and is given {}", quote(call[0].span),
                                least, least == 1 ? "" : "s", arguments.size()));
}

void Lowering::set_color(Arguments arguments, const Node& call) {
  std::vector<Operand> channels(arguments.begin(), arguments.end());
  if (channels.size() == 1 && Memory::is_array(channels[0].value.as_reference())) {
    channels = memory_.elements(arguments[0], call);
  }
  require_arguments(kChannels - 1, channels, call);
  channels.resize(kChannels, {Number{.known = 1}});
  while (color_.size() < kChannels) color_.push_back(builder_.variable(ir::kNumber));
  for (std::size_t i = 0; i < kChannels; ++i) {
    builder_.set(color_[i], arithmetic_.code(number(channels[i])));
  }
}

}  // namespace cellwise::js
