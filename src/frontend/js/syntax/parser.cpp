#include "frontend/js/syntax/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "frontend/js/limits.hpp"
#include "frontend/js/syntax/token_stream.hpp"

namespace cellwise::js {
namespace {

constexpr int kPowerPrecedence = 11;

/// Gives 0 for a symbol that is not a binary operator.
int precedence(std::string_view symbol) {
  static const std::map<std::string_view, int> table{{"??", 1},
                                                     {"||", 1},
                                                     {"&&", 2},
                                                     {"|", 3},
                                                     {"^", 4},
                                                     {"&", 5},
                                                     {"==", 6},
                                                     {"!=", 6},
                                                     {"===", 6},
                                                     {"!==", 6},
                                                     {"<", 7},
                                                     {">", 7},
                                                     {"<=", 7},
                                                     {">=", 7},
                                                     {"<<", 8},
                                                     {">>", 8},
                                                     {">>>", 8},
                                                     {"+", 9},
                                                     {"-", 9},
                                                     {"*", 10},
                                                     {"/", 10},
                                                     {"%", 10},
                                                     {"**", kPowerPrecedence}};
  const auto found = table.find(symbol);
  return found == table.end() ? 0 : found->second;
}

int precedence(const Token& token) {
  return token.type == Token::Type::Symbol ? precedence(token.text) : 0;
}

class Parser : TokenStream {
 public:
  Parser(const Source& source, std::deque<Node>& nodes) : TokenStream(source), nodes_(nodes) {}

  std::vector<Node*> file() {
    std::vector<Node*> declarations;
    while (!at_end()) {
      if (accept(";")) continue;
      if (Node* declaration = top_level()) declarations.push_back(declaration);
    }
    return declarations;
  }

 private:
  /// Counts levels of statements, or of expressions, for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(int& depth) : depth_(depth), outer_(depth) {}
    Nesting(const Nesting&) = delete;
    ~Nesting() { depth_ = outer_; }

    /// Enters one more level, which begins at `next`, and refuses it if it is too deep.
    void deepen(const Token& next) {
      if (depth_++ <= kMaxNesting) return;
      refuse(next.span, fmt::format("this is nested more than {} deep", kMaxNesting),
             "Give the inner parts names, or use a switch for a long 'else if'.");
    }

   private:
    int& depth_;
    int outer_;
  };

  /// A node that runs from `start` to the last token taken.
  Node* make(Kind kind, Span start, std::vector<Node*> children = {}, std::string text = {}) {
    start.end = previous().span.end;
    return &nodes_.emplace_back(Node{kind, start, std::move(text), std::move(children)});
  }

  Node* leaf(Kind kind) {
    const Token& token = take();
    Node* node = make(kind, token.span, {}, token.text);
    node->number = token.text == "true" ? 1 : token.number;
    return node;
  }

  /// Parses items between commas, up to and including `closing`.
  template <typename Item>
  void list(std::vector<Node*>& items, std::string_view closing, const Item& item) {
    while (!accept(closing)) {
      items.push_back(item());
      if (!at(closing) && !accept(",")) refuse_next(fmt::format("',' or '{}'", closing));
    }
  }

  // ---- Files

  Node* top_level() {
    if (accept("export")) accept("default");
    const std::string exported_as = export_target();
    const Span start = peek().span;
    if (at_declaration()) return statement();
    if (at("function")) return declare_function(function(), exported_as);
    // `toString()` prints a method without the word `function`.
    if (at_name() && at_parentheses_before("{", 1)) {
      return declare_function(function_rest(start, take().text), {});
    }
    if (at("{") && exported_as.empty()) return exports_list();
    if (peek().type == Token::Type::Word && !at_name()) refuse_next("a function or a constant");
    Node* value = assignment();
    expect_statement_end();
    if (value->is_function()) return declare_function(value, exported_as);
    if (value->kind == Kind::String || value->kind == Kind::Name) return nullptr;
    if (!exported_as.empty()) return declare("const", exported_as, value);
    refuse(value->span, "a kernel file holds only functions and constants",
           "Move this into a function, or remove it.");
  }

  /// Skips `module.exports =` and similar forms, and gives the name in `exports.name =`.
  std::string export_target() {
    if (at("module") && at(".", 1) && at("exports", 2)) {
      take();
      take();
    }
    if (!at("exports") || !(at("=", 1) || at(".", 1))) return {};
    take();
    std::string name = accept(".") ? take().text : "";
    expect("=");
    return name;
  }

  /// Skips `{ a, b as c }` or `{ a, c: b }`, which declares nothing.
  Node* exports_list() {
    std::vector<Node*> none;
    expect("{");
    list(none, "}", [&] {
      name();
      if (accept("as") || accept(":")) take();
      return nullptr;
    });
    return nullptr;
  }

  Node* declare(std::string keyword, std::string name, Node* value) {
    Node* target = make(Kind::Name, value->span, {}, std::move(name));
    return make(Kind::Declaration, value->span,
                {make(Kind::Declarator, value->span, {target, value})}, std::move(keyword));
  }

  Node* declare_function(Node* function, const std::string& fallback) {
    if (function->text.empty()) function->text = fallback;
    return declare("function", function->text, function);
  }

  // ---- Statements

  bool at_declaration() const { return at("let") || at("const") || at("var"); }

  Node* statement() {
    Nesting nesting(statement_depth_);
    nesting.deepen(peek());
    const Span start = peek().span;
    if (at("{")) return block();
    if (accept(";")) return make(Kind::Block, start);
    if (at("function")) {
      if (at("(", 1)) refuse(start, "this function needs a name", "Write 'function name(...)'.");
      return declare_function(function(), {});
    }
    if (accept("if")) {
      return make(Kind::If, start, {parenthesized(), body(), accept("else") ? body() : nullptr});
    }
    if (accept("for")) return for_rest(start);
    if (accept("while")) {
      return make(Kind::For, start, {nullptr, parenthesized(), nullptr, body()});
    }
    if (accept("do")) return do_rest(start);
    if (accept("switch")) return switch_rest(start);
    if (at_name() && at(":", 1)) {
      const std::string& label = take().text;
      take();
      return make(Kind::Label, start, {body()}, label);
    }
    Node* simple = simple_statement();
    expect_statement_end();
    return simple;
  }

  /// The braces of an `if` or a loop do not count as a level of nesting.
  Node* body() { return at("{") ? block() : statement(); }

  Node* simple_statement() {
    const Span start = peek().span;
    if (at_declaration()) return require_values(declaration());
    if (accept("debugger")) return make(Kind::Block, start);
    if (accept("return")) {
      return make(Kind::Return, start, {at_statement_end() ? nullptr : expression()});
    }
    if (at("break") || at("continue")) {
      const Kind kind = take().text == "break" ? Kind::Break : Kind::Continue;
      const std::string label = at_statement_end() ? "" : name()->text;
      return make(kind, start, {}, label);
    }
    return expression();
  }

  Node* block() {
    const Span start = peek().span;
    expect("{");
    std::vector<Node*> statements;
    while (!accept("}")) statements.push_back(statement());
    return make(Kind::Block, start, std::move(statements));
  }

  Node* parenthesized() {
    expect("(");
    Node* inner = expression();
    expect(")");
    return inner;
  }

  Node* declaration() {
    const Token& keyword = take();
    std::vector<Node*> declarators;
    do {
      Node* target = pattern();
      declarators.push_back(
          make(Kind::Declarator, target->span, {target, accept("=") ? assignment() : nullptr}));
    } while (accept(","));
    return make(Kind::Declaration, keyword.span, std::move(declarators), keyword.text);
  }

  static Node* require_values(Node* declaration) {
    for (const Node* declarator : declaration->children) {
      const Node& target = (*declarator)[0];
      if (declarator->children[1] == nullptr &&
          (declaration->text == "const" || target.kind != Kind::Name)) {
        refuse(target.span, fmt::format("{} needs a value", quote(target.span)),
               "Add '= ...', or declare a plain name with 'let'.");
      }
    }
    return declaration;
  }

  Node* for_rest(Span start) {
    expect("(");
    Node* first = at(";") ? nullptr : at_declaration() ? declaration() : expression();
    const bool declares = first != nullptr && first->kind == Kind::Declaration;
    if (first != nullptr && accept("of")) {
      if (!declares) {
        require_target(*first, true);
      } else if (first->children.size() > 1 || (*first)[0].children[1] != nullptr) {
        refuse(first->span, "'for ... of' takes one name and no starting value");
      }
      Node* array = assignment();
      expect(")");
      return make(Kind::ForOf, start, {first, array, body()});
    }
    expect(";");
    if (declares) require_values(first);
    Node* test = at(";") ? nullptr : expression();
    expect(";");
    Node* step = at(")") ? nullptr : expression();
    expect(")");
    return make(Kind::For, start, {first, test, step, body()});
  }

  Node* do_rest(Span start) {
    Node* repeated = body();
    expect("while");
    Node* loop = make(Kind::DoWhile, start, {repeated, parenthesized()});
    accept(";");
    return loop;
  }

  Node* switch_rest(Span start) {
    std::vector<Node*> children{parenthesized()};
    expect("{");
    for (bool has_default = false; !accept("}");) {
      const Span label = peek().span;
      std::vector<Node*> clause{nullptr};
      if (accept("case")) {
        clause[0] = expression();
      } else if (!accept("default")) {
        refuse_next("'case' or 'default'");
      } else if (std::exchange(has_default, true)) {
        refuse(label, "this switch already has a 'default'", "Remove one of them.");
      }
      expect(":");
      while (!at("case") && !at("default") && !at("}")) clause.push_back(statement());
      children.push_back(make(Kind::Case, label, std::move(clause)));
    }
    return make(Kind::Switch, start, std::move(children));
  }

  // ---- Functions and patterns

  Node* name() {
    if (!at_name()) refuse_next("a name");
    return leaf(Kind::Name);
  }

  Node* pattern() {
    if (!at("[") && !at("{")) return name();
    Node* literal = primary();
    require_target(*literal, true);
    return literal;
  }

  Node* parameter() {
    const Span start = peek().span;
    if (accept("...")) return make(Kind::Spread, start, {name()});
    Node* target = pattern();
    return accept("=") ? make(Kind::Assign, start, {target, assignment()}) : target;
  }

  std::vector<Node*> parameters() {
    std::vector<Node*> result;
    expect("(");
    list(result, ")", [&] { return parameter(); });
    return result;
  }

  Node* function() {
    const Span start = take().span;
    return function_rest(start, at("(") ? "" : name()->text);
  }

  Node* function_rest(Span start, std::string name) {
    std::vector<Node*> children = parameters();
    children.push_back(block());
    return make(Kind::Function, start, std::move(children), std::move(name));
  }

  Node* arrow() {
    const Span start = peek().span;
    std::vector<Node*> children = at("(") ? parameters() : std::vector{name()};
    expect("=>");
    const Span rest = peek().span;
    children.push_back(
        at("{") ? block() : make(Kind::Block, rest, {make(Kind::Return, rest, {assignment()})}));
    return make(Kind::Arrow, start, std::move(children));
  }

  static void require_target(const Node& node, bool may_destructure) {
    if (node.kind == Kind::Name || node.kind == Kind::Member) return;
    if (!may_destructure || (node.kind != Kind::Array && node.kind != Kind::Object)) {
      refuse(node.span, fmt::format("cannot assign to {}", quote(node.span)),
             "Only variables, elements and properties take values. To compare, use '==='.");
    }
    for (const Node* part : node.children) {
      if (part == nullptr) continue;
      if (part->kind == Kind::Property || part->kind == Kind::Spread) part = part->children.back();
      const bool has_default = part->kind == Kind::Assign && part->text.empty();
      if (!has_default) require_target(*part, true);
    }
  }

  // ---- Expressions

  Node* expression() {
    const Span start = peek().span;
    std::vector<Node*> parts{assignment()};
    while (accept(",")) parts.push_back(assignment());
    return parts.size() == 1 ? parts[0] : make(Kind::Sequence, start, std::move(parts));
  }

  bool at_assignment() const {
    const std::string_view text = peek().text;
    return peek().type == Token::Type::Symbol && text.ends_with('=') && precedence(text) == 0;
  }

  Node* assignment() {
    Nesting nesting(expression_depth_);
    nesting.deepen(peek());
    if (at("async") && (at("function", 1) || at_parentheses_before("=>", 1))) {
      refuse(peek().span, "a kernel cannot be 'async'", "Remove the word.");
    }
    if (at("=>", 1) || at_parentheses_before("=>")) return arrow();
    const Span start = peek().span;
    Node* left = binary(1);
    if (accept("?")) {
      Node* if_true = assignment();
      expect(":");
      return make(Kind::Conditional, start, {left, if_true, assignment()});
    }
    if (!at_assignment()) return left;
    std::string symbol = take().text;
    symbol.pop_back();
    require_target(*left, symbol.empty());
    return make(Kind::Assign, start, {left, assignment()}, symbol);
  }

  Node* binary(int least) {
    const Span start = peek().span;
    const bool prefixed = at_prefix() && !at_update();
    std::vector<Node*> chain{unary()};
    if (prefixed && at("**")) {
      refuse(chain[0]->span, fmt::format("{} before '**' is ambiguous", quote(chain[0]->span)),
             "Add parentheses, as in '(-x) ** 2' or '-(x ** 2)'.");
    }
    while (precedence(peek()) >= least) {
      // Any other operator's right operand binds tighter, so it cannot nest without brackets.
      Nesting nesting(expression_depth_);
      if (at("**")) nesting.deepen(peek());
      const Token& symbol = take();
      Node* right = binary(std::min(precedence(symbol) + 1, kPowerPrecedence));
      chain.push_back(make(Kind::Operation, start, {right}, symbol.text));
    }
    return chain.size() == 1 ? chain[0] : make(Kind::Chain, start, std::move(chain));
  }

  bool at_update() const { return at("++") || at("--"); }
  bool at_prefix() const {
    return at("-") || at("+") || at("!") || at("~") || at("void") || at("typeof") || at_update();
  }

  Node* unary() {
    const Span start = peek().span;
    if (at_prefix()) {
      const bool updates = at_update();
      const std::string& symbol = take().text;
      Nesting nesting(expression_depth_);
      if (!at("(")) nesting.deepen(peek());
      Node* operand = unary();
      if (updates) require_target(*operand, false);
      return make(Kind::Prefix, start, {operand}, symbol);
    }
    Node* operand = access();
    if (!at_update() || peek().starts_line) return operand;
    require_target(*operand, false);
    const std::string& symbol = take().text;
    return make(Kind::Postfix, start, {operand}, symbol);
  }

  Node* access() {
    Nesting nesting(expression_depth_);
    const Span start = peek().span;
    std::string pending_new = accept("new") ? "new" : "";
    Node* node = primary();
    for (bool optional = false; at("(") || at("[") || at(".") || at("?.");) {
      // In `a.b(c)[d]`, each member access or call after the first nests one level deeper.
      if (node->kind == Kind::Member || node->kind == Kind::Call) nesting.deepen(peek());
      const bool dotted = accept(".") || accept("?.");
      optional = optional || (dotted && previous().text == "?.");
      if (accept("(")) {
        std::vector<Node*> children{node};
        list(children, ")", [&] { return element(); });
        node = make(Kind::Call, start, std::move(children),
                    optional ? "?." : std::exchange(pending_new, {}));
      } else {
        node = make(Kind::Member, start, {node, at("[") ? subscript() : property_name()},
                    optional ? "?." : "");
      }
    }
    return pending_new.empty() ? node : make(Kind::Call, start, {node}, pending_new);
  }

  Node* subscript() {
    expect("[");
    Node* key = expression();
    expect("]");
    return key;
  }

  Node* property_name() {
    if (peek().type != Token::Type::Word) refuse_next("the name of a property");
    return leaf(Kind::String);
  }

  Node* element() {
    const Span start = peek().span;
    return accept("...") ? make(Kind::Spread, start, {assignment()}) : assignment();
  }

  Node* property() {
    const Span start = peek().span;
    if (at("...")) return element();
    if (at_name() && !at(":", 1) && !at("(", 1)) {
      Node* value = name();
      Node* key = make(Kind::String, start, {}, value->text);
      if (accept("=")) value = make(Kind::Assign, start, {value, assignment()});
      return make(Kind::Property, start, {key, value});
    }
    const bool literal = peek().type == Token::Type::String || peek().type == Token::Type::Number;
    Node* key = literal ? primary() : at("[") ? subscript() : property_name();
    if (at("(")) return make(Kind::Property, start, {key, function_rest(start, {})});
    expect(":");
    return make(Kind::Property, start, {key, assignment()});
  }

  Node* primary() {
    const Span start = peek().span;
    if (at_name()) return name();
    if (peek().type == Token::Type::Number) return leaf(Kind::Number);
    if (peek().type == Token::Type::String) return leaf(Kind::String);
    if (at("true") || at("false")) return leaf(Kind::Boolean);
    if (at("null")) return leaf(Kind::Null);
    if (at("this")) return leaf(Kind::This);
    if (at("function")) return function();
    if (at("(")) return parenthesized();
    std::vector<Node*> parts;
    if (accept("[")) {
      list(parts, "]", [&] { return at(",") ? nullptr : element(); });
      return make(Kind::Array, start, std::move(parts));
    }
    if (!accept("{")) refuse_next("a value");
    list(parts, "}", [&] { return property(); });
    return make(Kind::Object, start, std::move(parts));
  }

  std::deque<Node>& nodes_;
  int statement_depth_ = 0;
  int expression_depth_ = 0;
};

}  // namespace

std::vector<Node*> parse(const Source& source, std::deque<Node>& nodes) {
  return Parser(source, nodes).file();
}

}  // namespace cellwise::js
