#pragma once

#include <cstdint>
#include <span>

#include "frontend/js/values/value.hpp"

namespace cellwise::js {

/// What the result of an expression is needed for.
enum class Use : std::uint8_t { Value, Condition, Effect };

/// The ways back into the recursive walk of the syntax tree.
///
/// The grammar is recursive: a pattern holds expressions, an expression calls a function, and a
/// function holds statements. The classes that lower these recurse through this interface, so that
/// no two of them depend on each other.
class Evaluator {
 public:
  virtual Value evaluate(const Node& expression, Use use) = 0;
  /// Skips null statements, and stops at the first one that cannot be reached.
  virtual void execute_all(std::span<Node* const> statements) = 0;
  /// Calls a value that should be a function.
  virtual Value invoke(const Operand& callee, Arguments arguments, const Node& call) = 0;
  /// Computes the top-level constants of one Declarator, in the function's prologue.
  virtual void initialize_global(const Node& declarator) = 0;

 protected:
  ~Evaluator() = default;
};

}  // namespace cellwise::js
