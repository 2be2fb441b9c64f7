#include "frontend/js/lower/statements.hpp"

#include <algorithm>

#include "frontend/js/syntax/loop_bounds.hpp"

namespace cellwise::js {
namespace {

using ir::Op;

const Node& without_labels(const Node& statement) {
  return statement.kind == Kind::Label ? without_labels(statement[0]) : statement;
}

}  // namespace

void Statements::execute_all(std::span<Node* const> statements) {
  for (const Node* statement : statements) {
    if (statement != nullptr && flow_.is_reachable()) execute(*statement);
  }
}

/// As in the parser, the braces of an `if` or a loop do not count as a level of nesting.
void Statements::execute_body(const Node* body) {
  if (body == nullptr || !flow_.is_reachable()) return;
  if (body->kind != Kind::Block) return execute(*body);
  variables_.enter_scope(*body);
  execute_all(body->children);
  variables_.leave_scope(*body);
}

void Statements::execute(const Node& node) {
  if (node.kind < Kind::Block) {
    expressions_.evaluate(node, Use::Effect);
    return;
  }
  const frontend::Budget::Step step(budget_, node.span);
  const auto child = [&](int i) { return [&, i] { execute_body(node.children[i]); }; };
  variables_.enter_scope(node);
  switch (node.kind) {
    case Kind::Declaration: declaration(node); break;
    case Kind::If: control_.branch(operands_.condition(node[0]), child(1), child(2)); break;
    case Kind::For:
      child(0)();
      variables_.move_into_loop(node);
      loop(node, [&](ExitTarget& target) {
        if (node.children[1] != nullptr) leave_unless(node[1], target);
        if (flow_.is_reachable()) loop_body(node, node[3]);
        child(2)();
      });
      break;
    case Kind::DoWhile:
      loop(node, [&](ExitTarget& target) {
        loop_body(node, node[0]);
        if (flow_.is_reachable()) leave_unless(node[1], target);
      });
      break;
    case Kind::ForOf: for_of(node); break;
    case Kind::Switch: switch_statement(node); break;
    case Kind::Label: breakable(node, child(0)); break;
    case Kind::Break:
    case Kind::Continue: jump(node); break;
    case Kind::Return:
      inliner_.return_value(node.children[0] != nullptr ? operands_.evaluate(node[0])
                                                        : Operand{Nullish{}, node.span});
      break;
    default: execute_all(node.children);
  }
  variables_.leave_scope(node);
}

void Statements::declaration(const Node& node) {
  if (node.text == "function") return;
  for (const Node* declarator : node.children) {
    const Node& target = (*declarator)[0];
    if (declarator->children[1] != nullptr) {
      assignments_.bind_source(target, (*declarator)[1], true);
    } else {
      variables_.declare(target);
    }
  }
}

void Statements::loop(const Node& node, const std::function<void(ExitTarget&)>& iteration) {
  control_.loop(iteration_limit(node), [&](ExitTarget& target) {
    targets_.push_back({&node, &target});
    iteration(target);
    targets_.pop_back();
  });
  if (!flow_.is_reachable()) endless_loop_ = &node;
}

void Statements::for_of(const Node& node) {
  const bool declares = node[0].kind == Kind::Declaration;
  const Node& pattern = declares ? node[0][0][0] : node[0];
  const auto iteration = [&](const Operand& element, const Number&, ExitTarget& target) {
    targets_.push_back({&node, &target});
    assignments_.bind(pattern, element, declares);
    loop_body(node, node[2]);
    targets_.pop_back();
  };
  control_.for_each(operands_.evaluate(node[1]), node[1], iteration);
}

ir::Value Statements::iteration_limit(const Node& loop) {
  if (!signature_.max_iterations) return {};
  const auto is_constant = [&](const Node& name) { return variables_.is_known_number(name); };
  const bool is_exempt = loop.kind == Kind::For && has_fixed_bounds(loop, is_constant);
  return is_exempt ? ir::Value{} : builder_.integer(*signature_.max_iterations);
}

void Statements::loop_body(const Node& loop, const Node& body) {
  flow_.scope([&](ExitTarget& target) {
    targets_.push_back({.statement = &loop, .exit = &target, .continues = true});
    execute_body(&body);
    targets_.pop_back();
  });
}

/// Each part of `a && b` gets an exit of its own, so that later passes can see a counter's bound.
void Statements::leave_unless(const Node& test, ExitTarget& loop) {
  const auto leave_if_false = [&](const Boolean& holds) {
    control_.branch(arithmetic_.invert(holds), [&] { flow_.leave(loop); });
  };
  if (test.kind != Kind::Chain) return leave_if_false(operands_.condition(test));
  std::size_t head = test.children.size();
  while (head > 1 && test[head - 1].text == "&&") --head;
  leave_if_false(operands_.to_boolean(expressions_.chain(test, head, Use::Condition)));
  for (std::size_t i = head; i < test.children.size() && flow_.is_reachable(); ++i) {
    leave_unless(test[i][0], loop);
  }
}

void Statements::breakable(const Node& statement, const std::function<void()>& body) {
  flow_.scope([&](ExitTarget& target) {
    targets_.push_back({&statement, &target});
    body();
    targets_.pop_back();
  });
}

void Statements::jump(const Node& node) {
  const auto innermost = [&](const auto& is_wanted) {
    return *std::find_if(targets_.rbegin(), targets_.rend(), is_wanted);
  };
  const bool continues = node.kind == Kind::Continue;
  const bool has_label = !node.text.empty();
  JumpTarget found = innermost([&](const JumpTarget& target) {
    const bool is_label = target.statement->kind == Kind::Label;
    return has_label ? is_label && target.statement->text == node.text
                     : !is_label && target.continues == continues;
  });
  if (has_label && continues) {
    const Node* loop = &without_labels(*found.statement);
    found = innermost(
        [&](const JumpTarget& target) { return target.continues && target.statement == loop; });
  }
  flow_.leave(*found.exit);
}

/// The code first finds the clause to start at. Then each clause runs unless the start lies after
/// it, which gives falling through without jumps.
void Statements::switch_statement(const Node& node) {
  const Operand value = operands_.scalar(node[0]);
  const auto clauses = std::span(node.children).subspan(1);
  const auto fallback = std::ranges::find_if(
      clauses, [](const Node* clause) { return clause->children[0] == nullptr; });

  const int start = builder_.variable(ir::kInt32);
  builder_.set(start, builder_.integer(static_cast<int>(fallback - clauses.begin())));
  std::optional<int> known_start = static_cast<int>(fallback - clauses.begin());
  flow_.scope([&](ExitTarget& search) {
    for (int i = 0; i < std::ssize(clauses) && flow_.is_reachable(); ++i) {
      if (clauses[i]->children[0] == nullptr) continue;
      const Boolean matches = operands_.to_boolean(
          arithmetic_.binary("===", value, operands_.scalar((*clauses[i])[0])));
      if (matches.code) known_start.reset();
      if (known_start && matches.known) known_start = i;
      control_.branch(matches, [&] {
        builder_.set(start, builder_.integer(i));
        flow_.leave(search);
      });
    }
  });

  breakable(node, [&] {
    for (int i = 0; i < std::ssize(clauses) && flow_.is_reachable(); ++i) {
      Boolean runs{.known = known_start.value_or(0) <= i};
      const bool always_runs = fallback != clauses.end() && i + 1 == std::ssize(clauses);
      if (!known_start && !always_runs) {
        runs.code = builder_.op(Op::Le, {builder_.get(start), builder_.integer(i)});
      }
      control_.branch(runs, [&] { execute_all(std::span(clauses[i]->children).subspan(1)); });
    }
  });
}

}  // namespace cellwise::js
