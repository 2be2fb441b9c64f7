#include "frontend/js/syntax/scopes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

namespace cellwise::js {
namespace {

using Role = Symbol::Role;

/// Calls `visit` for each Name or Member that a pattern assigns to.
template <typename Visit>
void for_each_target(Node* pattern, const Visit& visit) {
  if (pattern == nullptr) return;
  switch (pattern->kind) {
    case Kind::Name:
    case Kind::Member: return visit(*pattern);
    case Kind::Property: return for_each_target(pattern->children[1], visit);
    case Kind::Assign: return for_each_target(pattern->children[0], visit);
    default:
      for (Node* part : pattern->children) for_each_target(part, visit);
  }
}

Role role_of(const Node& declaration) {
  if (declaration.text == "function") return Role::Function;
  if (declaration.text == "var") return Role::Var;
  return declaration.text == "let" ? Role::Let : Role::Const;
}

bool is_lexical(Role role) { return role == Role::Let || role == Role::Const; }

bool is_loop(const Node& node) {
  return node.kind == Kind::For || node.kind == Kind::ForOf || node.kind == Kind::DoWhile;
}

class Resolver {
 public:
  explicit Resolver(Program& program) : program_(program) {}

  void run(const std::vector<std::vector<Node*>>& files) {
    Scope globals;
    for (const std::vector<Node*>& file : files) {
      scopes_.assign(1, {});
      for (Node* declaration : file) declare_all(*declaration);
      for (const auto& [name, symbol] : scopes_[0].symbols) {
        // A kernel may have the name of a helper that it was given, and call that.
        const bool is_kernel = symbol->declaration->children[1] == program_.kernel;
        if (!is_kernel || !globals.symbols.contains(name)) globals.symbols[name] = symbol;
      }
    }
    program_.globals.insert(globals.symbols.begin(), globals.symbols.end());
    scopes_.assign(1, globals);
    for (const std::vector<Node*>& file : files) visit_all(file);
  }

 private:
  struct Scope {
    Node* node = nullptr;
    std::unordered_map<std::string, Symbol*> symbols;
  };

  Symbol* find(const std::string& name) const {
    const auto scope = std::find_if(scopes_.rbegin(), scopes_.rend(),
                                    [&](const Scope& each) { return each.symbols.contains(name); });
    return scope == scopes_.rend() ? nullptr : scope->symbols.at(name);
  }

  Symbol& declare(const Node& name, Role role, const Node& declaration) {
    if (name.kind != Kind::Name) {
      refuse(name.span, fmt::format("cannot declare {}", quote(name.span)), "Use a plain name.");
    }
    Scope& scope = scopes_.back();
    Symbol*& symbol = scope.symbols[name.text];
    if (symbol == nullptr) {
      symbol = &program_.symbols.emplace_back(Symbol{name.text, role, function_, &declaration});
      if (scope.node != nullptr) scope.node->symbols.push_back(symbol);
    } else if (role == Role::Function && symbol->role == role) {
      symbol->declaration = &declaration;
    } else if (role == Role::Var && symbol->owner != nullptr &&
               (symbol->role == Role::Var || symbol->role == Role::Parameter)) {
      symbol->varies = true;
    } else {
      refuse_duplicate(name, *symbol);
    }
    return *symbol;
  }

  [[noreturn]] static void refuse_duplicate(const Node& name, const Symbol& other) {
    const auto [first, second] = std::minmax(name.span, other.declaration->span,
                                             [](Span a, Span b) { return a.begin < b.begin; });
    refuse(second, fmt::format("'{}' is already declared, at {}", name.text, locate(first)),
           "Choose another name, or assign to it without declaring it again.");
  }

  void declare_all(const Node& declaration, bool varies = false) {
    for (Node* declarator : declaration.children) {
      for_each_target(declarator->children[0], [&](const Node& name) {
        declare(name, role_of(declaration), *declarator).varies |= varies;
      });
    }
  }

  /// Declares the `let`, `const` and function names of the statements in the current scope.
  void declare_lexical(std::span<Node* const> statements, bool may_be_skipped = false) {
    for (const Node* statement : statements) {
      if (statement == nullptr || statement->kind != Kind::Declaration) continue;
      const Role role = role_of(*statement);
      if (role != Role::Var) declare_all(*statement, may_be_skipped && is_lexical(role));
    }
  }

  void hoist_vars(const Node& parent, bool nested) {
    for (const Node* child : parent.children) {
      if (child == nullptr || child->kind < Kind::Block) continue;
      if (child->kind != Kind::Declaration) {
        hoist_vars(*child, true);
      } else if (role_of(*child) == Role::Var) {
        declare_all(*child, nested);
      }
    }
  }

  void visit_all(std::span<Node* const> nodes) {
    for (Node* node : nodes) {
      if (node != nullptr) visit(*node);
    }
  }

  void visit(Node& node) {
    const bool updates = node.text == "++" || node.text == "--";
    switch (node.kind) {
      case Kind::Name: node.symbol = find(node.text); return;
      case Kind::Function:
      case Kind::Arrow: return function(node);
      case Kind::Block:
      case Kind::For:
      case Kind::ForOf:
      case Kind::DoWhile:
      case Kind::Switch:
      case Kind::Label:
      case Kind::If: return scope(node);
      case Kind::Break:
      case Kind::Continue: return check_jump(node);
      case Kind::Declaration: return declaration(node);
      case Kind::Prefix:
      case Kind::Postfix:
        if (!updates) break;
        [[fallthrough]];
      case Kind::Assign: return assignment(node);
      default: break;
    }
    visit_all(node.children);
  }

  /// Resolves the names in a pattern. An Assign there gives a default value, and changes nothing.
  void visit_pattern(Node* pattern) {
    if (pattern == nullptr) return;
    if (pattern->kind == Kind::Name || pattern->kind == Kind::Member) return visit(*pattern);
    for (std::size_t i = 0; i < pattern->children.size(); ++i) {
      const bool is_value =
          (pattern->kind == Kind::Assign && i == 1) || (pattern->kind == Kind::Property && i == 0);
      is_value ? visit(*pattern->children[i]) : visit_pattern(pattern->children[i]);
    }
  }

  void declaration(const Node& node) {
    for (Node* declarator : node.children) {
      visit_pattern(declarator->children[0]);
      visit_all(std::span(declarator->children).subspan(1));
      if (role_of(node) != Role::Var || function_ == nullptr) continue;
      for_each_target(declarator->children[0], [](const Node& name) {
        if (is_lexical(name.symbol->role)) refuse_duplicate(name, *name.symbol);
      });
    }
  }

  void assignment(const Node& node) {
    visit_pattern(node.children[0]);
    visit_all(std::span(node.children).subspan(1));
    for_each_target(node.children[0], [&](const Node& target) { note_assigned(target); });
  }

  void note_assigned(const Node& target) {
    if (target.kind == Kind::Member) {
      if (target[1].kind == Kind::String) program_.assigned_properties.insert(target[1].text);
      return;
    }
    Symbol* symbol = find(target.text);
    const auto refuse_because = [&](std::string_view reason, std::string_view fix) {
      refuse(target.span, fmt::format("cannot assign to '{}', {}", target.text, reason), fix);
    };
    if (symbol == nullptr) refuse_because("which is not declared", "Declare it with 'let'.");
    if (symbol->role == Role::Function) refuse_because("a function", "Choose another name.");
    if (symbol->owner == nullptr) {
      refuse_because("which all cells share", "Declare it with 'let' inside the kernel.");
    }
    if (symbol->role == Role::Const) refuse_because("a constant", "Declare it with 'let'.");
    symbol->varies = true;
  }

  void function(Node& node) {
    const Node* outer = std::exchange(function_, &node);
    const std::vector<const Node*> outer_statements = std::exchange(enclosing_, {});
    scopes_.push_back({&node});
    const Node& body = *node.children.back();
    const auto parameters = std::span(node.children).first(node.children.size() - 1);
    for (Node* parameter : parameters) {
      for_each_target(parameter, [&](const Node& name) { declare(name, Role::Parameter, name); });
    }
    for (Node* parameter : parameters) visit_pattern(parameter);
    hoist_vars(body, false);
    declare_lexical(body.children);
    visit_all(body.children);
    scopes_.pop_back();
    enclosing_ = outer_statements;
    function_ = outer;
  }

  void scope(Node& node) {
    std::span<Node* const> rest = node.children;
    if (node.kind == Kind::Switch) {
      visit(*rest.front());
      rest = rest.subspan(1);
    }
    scopes_.push_back({&node});
    enclosing_.push_back(&node);
    if (node.kind == Kind::Switch) {
      for (const Node* clause : rest) declare_lexical(clause->children, true);
    }
    declare_lexical(rest);
    if (node.kind == Kind::ForOf && node[0].kind != Kind::Declaration) {
      for_each_target(node.children[0], [&](const Node& target) { note_assigned(target); });
    }
    visit_all(rest);
    enclosing_.pop_back();
    scopes_.pop_back();
  }

  void check_jump(const Node& jump) const {
    const bool continues = jump.kind == Kind::Continue;
    const auto is_target = [&](const Node* node) {
      if (jump.text.empty()) return is_loop(*node) || (!continues && node->kind == Kind::Switch);
      if (node->kind != Kind::Label || node->text != jump.text) return false;
      while (node->kind == Kind::Label) node = node->children[0];
      return !continues || is_loop(*node);
    };
    if (std::ranges::any_of(enclosing_, is_target)) return;
    refuse(jump.span,
           fmt::format("{} is not inside a loop{}", quote(jump.span),
                       jump.text.empty() ? "" : " with that label"),
           "To leave a function, use 'return'.");
  }

  Program& program_;
  std::vector<Scope> scopes_;
  const Node* function_ = nullptr;
  /// The statements around the current one, within its function.
  std::vector<const Node*> enclosing_;
};

}  // namespace

void resolve_names(Program& program, const std::vector<std::vector<Node*>>& files) {
  Resolver(program).run(files);
}

}  // namespace cellwise::js
