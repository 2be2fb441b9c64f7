#pragma once

#include <functional>
#include <span>
#include <vector>

#include "frontend/js/lower/assignments.hpp"
#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/expressions.hpp"
#include "frontend/js/lower/inliner.hpp"
#include "frontend/js/lower/variables.hpp"

namespace cellwise::js {

/// Lowers statements, and finds what each `break` and `continue` leaves.
class Statements {
 public:
  Statements(Context& context, Variables& variables, Assignments& assignments, Inliner& inliner,
             Expressions& expressions)
      : context_(context),
        variables_(variables),
        assignments_(assignments),
        inliner_(inliner),
        expressions_(expressions) {}

  void execute_all(std::span<Node* const> statements);

  /// The last loop that never falls through to the code after it, or null. Messages use it.
  const Node* endless_loop() const { return endless_loop_; }

 private:
  /// A statement that `break` or `continue` may refer to.
  struct JumpTarget {
    const Node* statement = nullptr;
    ExitTarget* exit = nullptr;
    /// It is the body of the loop `statement`, which `continue` leaves.
    bool continues = false;
  };

  void execute(const Node& node);
  void execute_body(const Node* body);
  void declaration(const Node& node);

  /// Lowers a `for`, `while` or `do` loop.
  void loop(const Node& node, const std::function<void(ExitTarget&)>& iteration);
  void for_of(const Node& node);
  /// The count that `max_iterations` gives a loop, or an empty value.
  ir::Value iteration_limit(const Node& loop);
  void loop_body(const Node& loop, const Node& body);
  void leave_unless(const Node& test, ExitTarget& loop);

  /// Lowers `body` in a scope that `break` can leave.
  void breakable(const Node& statement, const std::function<void()>& body);
  void jump(const Node& node);
  void switch_statement(const Node& node);

  Context& context_;
  ir::Builder& builder_ = context_.builder;
  frontend::Budget& budget_ = context_.budget;
  frontend::ControlFlow& flow_ = context_.flow;
  const Signature& signature_ = context_.signature;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Operands& operands_ = context_.operands;
  Control& control_ = context_.control;
  Variables& variables_;
  Assignments& assignments_;
  Inliner& inliner_;
  Expressions& expressions_;

  /// The targets around the current statement, outermost first. Name resolution has checked that
  /// each jump has a target in its own function, so a search never reaches those of a caller.
  std::vector<JumpTarget> targets_;
  const Node* endless_loop_ = nullptr;
};

}  // namespace cellwise::js
