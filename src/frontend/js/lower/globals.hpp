#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/js/lower/context.hpp"

namespace cellwise::js {

/// Resolves the names that no function declares: top-level constants and helpers, the signature's
/// constants and native functions, the library, and the members of the kernel's `this`.
class Globals {
 public:
  explicit Globals(Context& context) : context_(context) {}

  /// Defines one of `Signature::constants`.
  void add_constant(const std::string& name, const Value& value);
  /// Gives a top-level constant its value.
  void define(const Symbol& symbol, const Value& value);

  /// Refuses a Name that means nothing, and suggests one that `function` could see.
  Value resolve(const Node& name, frontend::NodeId function);
  /// A top-level constant is computed when it is first needed.
  Value load(const Symbol& symbol, const Node& reader);
  std::optional<Value> find_constant(const std::string& name) const;
  std::optional<Value> find_native(const std::string& name) const;
  bool is_computing_constant() const { return !in_progress_.empty(); }

  /// A member of the Builtin at `path`. Empty where there is none of that name.
  std::optional<Value> builtin_property(const std::string& path, const std::string& name,
                                        const Node& reader);
  std::vector<std::string> builtin_properties(const std::string& path) const;

 private:
  std::optional<Value> find_helper(const std::string& name, const Node& reader);
  [[noreturn]] void refuse_unknown(const Node& name, frontend::NodeId function) const;

  Context& context_;
  ir::Function& function_ = context_.function;
  ir::Builder& builder_ = context_.builder;
  const Program& program_ = context_.program;
  Evaluator& evaluator_ = context_.evaluator;
  Arithmetic& arithmetic_ = context_.arithmetic;

  std::map<std::string, Value> constants_;
  std::map<const Symbol*, Value> values_;
  /// The Declarators whose values are being computed, to detect a cycle.
  std::vector<const Node*> in_progress_;
};

}  // namespace cellwise::js
