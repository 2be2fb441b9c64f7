#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/js/lower/lowering.hpp"
#include "frontend/js/syntax/loop_bounds.hpp"

namespace cellwise::js {
namespace {

using ir::Op;

const Node& without_labels(const Node& statement) {
  return statement.kind == Kind::Label ? without_labels(statement[0]) : statement;
}

}  // namespace

void Lowering::execute_all(std::span<Node* const> statements) {
  for (const Node* statement : statements) {
    if (statement != nullptr && reachable_) execute(*statement);
  }
}

/// As in the parser, the braces of an `if` or a loop are no level of nesting.
void Lowering::execute_body(const Node* body) {
  if (body == nullptr || !reachable_) return;
  if (body->kind != Kind::Block) return execute(*body);
  enter_scope(*body);
  execute_all(body->children);
  leave_scope(*body);
}

void Lowering::execute(const Node& node) {
  if (node.kind < Kind::Block) {
    evaluate(node, Use::Effect);
    return;
  }
  const Budget::Step step(budget_, node.span);
  const auto child = [&](int i) { return [&, i] { execute_body(node.children[i]); }; };
  enter_scope(node);
  switch (node.kind) {
    case Kind::Declaration: declaration(node); break;
    case Kind::If: branch(condition(node[0]), child(1), child(2)); break;
    case Kind::For:
      child(0)();
      loop(&node, iteration_limit(node), [&](ir::Value) {
        if (node.children[1] != nullptr) leave_unless(node[1]);
        if (reachable_) loop_body(node, node[3]);
        child(2)();
      });
      break;
    case Kind::DoWhile:
      loop(&node, iteration_limit(node), [&](ir::Value) {
        loop_body(node, node[0]);
        if (reachable_) leave_unless(node[1]);
      });
      break;
    case Kind::ForOf:
      for_each(&node, operand(node[1]), node[1], [&](const Operand& element, const Number&) {
        const bool declares = node[0].kind == Kind::Declaration;
        bind(declares ? node[0][0][0] : node[0], element, declares);
        loop_body(node, node[2]);
      });
      break;
    case Kind::Switch: switch_statement(node); break;
    case Kind::Label: leavable({&node}, child(0)); break;
    case Kind::Break:
    case Kind::Continue: jump(node); break;
    case Kind::Return:
      return_value(node.children[0] != nullptr ? operand(node[0]) : Operand{Nothing{}, node.span});
      break;
    default: execute_all(node.children);
  }
  leave_scope(node);
}

void Lowering::declaration(const Node& node) {
  if (node.text == "function") return;
  for (const Node* declarator : node.children) {
    const Node& target = (*declarator)[0];
    if (declarator->children[1] != nullptr) {
      bind_source(target, (*declarator)[1], true);
    } else if (!frame_->bindings.contains(target.symbol)) {
      declare_unassigned(*target.symbol, target);
    }
  }
}

void Lowering::branch(const Boolean& test, const std::function<void()>& then,
                      const std::function<void()>& otherwise) {
  if (!test.code) return test.known ? then() : otherwise();
  ir::Inst& choice = function_[builder_.append({.op = Op::If, .operands = {test.code}})];
  regions_.fill(choice.body, then);
  const bool goes_on = std::exchange(reachable_, true);
  regions_.fill(choice.otherwise, otherwise);
  reachable_ = reachable_ || goes_on;
}

void Lowering::leavable(Target target, const std::function<void()>& body) {
  std::vector<Target>& targets = activations_.back().targets;
  target.construct = builder_.append({.op = Op::Scope});
  targets.push_back(target);
  ir::Block& block = function_[target.construct].body;
  const Regions::Id region = regions_.fill(block, body);
  int exits = targets.back().exits;
  targets.pop_back();
  reachable_ = reachable_ || exits > 0;

  // An exit at the very end skips nothing.
  if (!block.empty() && function_[block.back()].op == Op::Exit &&
      function_[block.back()].operands[0] == target.construct) {
    block.pop_back();
    --exits;
  }
  if (exits == 0) regions_.dissolve(region);
}

void Lowering::loop(const Node* statement, ir::Value count,
                    const std::function<void(ir::Value)>& round) {
  std::vector<Target>& targets = activations_.back().targets;
  const ir::Value construct =
      count ? builder_.append({Op::For, ir::kInt32, {count}}) : builder_.append({.op = Op::Loop});
  targets.push_back({statement, construct});
  memory_.copies().enter_loop();
  regions_.fill(function_[construct].body, [&] { round(construct); });
  memory_.copies().leave_loop();
  reachable_ = count || targets.back().exits > 0;
  if (!reachable_) endless_loop_ = statement;
  targets.pop_back();
}

ir::Value Lowering::iteration_limit(const Node& loop) {
  if (!signature_.max_iterations) return {};
  const bool is_exempt = loop.kind == Kind::For && has_fixed_bounds(loop, [&](const Node& name) {
                           const Binding& parameter = binding_of(name);
                           const auto* number = parameter.value.as<Number>();
                           return number != nullptr && !number->code;
                         });
  return is_exempt ? ir::Value{} : builder_.integer(*signature_.max_iterations);
}

void Lowering::for_each(const Node* statement, const Operand& given, const Node& reader,
                        const std::function<void(const Operand&, const Number&)>& round) {
  const Value& array = given.value.as_reference();
  if (!Memory::is_array(array)) {
    refuse(given.span,
           fmt::format("{} is {}, where an array is needed", quote(given.span),
                       arithmetic_.describe(array)),
           "To count, write 'for (let i = 0; i < n; i++)'.");
  }
  loop(statement, arithmetic_.to_index(memory_.length(array)), [&](ir::Value number) {
    const Number index = arithmetic_.from(number);
    round({memory_.element(array, index, reader), given.span}, index);
  });
}

void Lowering::loop_body(const Node& loop, const Node& body) {
  leavable({.statement = &loop, .continues = true}, [&] { execute_body(&body); });
}

/// Each part of `a && b` gets an exit of its own, so that later passes can see a counter's bound.
void Lowering::leave_unless(const Node& test) {
  const auto leave_if_false = [&](const Boolean& holds) {
    branch(arithmetic_.invert(holds), [&] { leave(activations_.back().targets.back()); });
  };
  if (test.kind != Kind::Chain) return leave_if_false(condition(test));
  std::size_t head = test.children.size();
  while (head > 1 && test[head - 1].text == "&&") --head;
  leave_if_false(truth(chain(test, head, Use::Condition)));
  for (std::size_t i = head; i < test.children.size() && reachable_; ++i) leave_unless(test[i][0]);
}

void Lowering::leave(Target& target) {
  builder_.exit(target.construct);
  ++target.exits;
  reachable_ = false;
}

void Lowering::jump(const Node& node) {
  std::vector<Target>& targets = activations_.back().targets;
  const auto innermost = [&](const auto& is_wanted) -> Target& {
    return *std::find_if(targets.rbegin(), targets.rend(), is_wanted);
  };
  const bool continues = node.kind == Kind::Continue;
  if (node.text.empty()) {
    return leave(innermost([&](const Target& target) {
      return target.continues == continues && target.statement->kind != Kind::Label;
    }));
  }
  Target& labelled = innermost([&](const Target& target) {
    return target.statement->kind == Kind::Label && target.statement->text == node.text;
  });
  const Node* loop = &without_labels(*labelled.statement);
  leave(continues ? innermost([&](const Target& target) {
    return target.continues && target.statement == loop;
  })
                  : labelled);
}

/// First finds the clause to start at. Then each clause runs unless the start lies after it, which
/// is all that falling through needs.
void Lowering::switch_statement(const Node& node) {
  const Operand value = scalar(node[0]);
  const auto clauses = std::span(node.children).subspan(1);
  const auto fallback = std::ranges::find_if(
      clauses, [](const Node* clause) { return clause->children[0] == nullptr; });

  const int start = builder_.variable(ir::kInt32);
  builder_.set(start, builder_.integer(static_cast<int>(fallback - clauses.begin())));
  std::optional<int> known_start = static_cast<int>(fallback - clauses.begin());
  leavable({&node}, [&] {
    for (int i = 0; i < std::ssize(clauses) && reachable_; ++i) {
      if (clauses[i]->children[0] == nullptr) continue;
      const Boolean matches = truth(arithmetic_.binary("===", value, scalar((*clauses[i])[0])));
      if (matches.code) known_start.reset();
      if (known_start && matches.known) known_start = i;
      branch(matches, [&] {
        builder_.set(start, builder_.integer(i));
        leave(activations_.back().targets.back());
      });
    }
  });

  leavable({&node}, [&] {
    for (int i = 0; i < std::ssize(clauses) && reachable_; ++i) {
      Boolean runs{.known = known_start.value_or(0) <= i};
      const bool is_sure = fallback != clauses.end() && i + 1 == std::ssize(clauses);
      if (!known_start && !is_sure) {
        runs.code = builder_.op(Op::Le, {builder_.get(start), builder_.integer(i)});
      }
      branch(runs, [&] { execute_all(std::span(clauses[i]->children).subspan(1)); });
    }
  });
}

}  // namespace cellwise::js
