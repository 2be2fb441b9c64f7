#include "frontend/js/syntax/token_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cellwise::js {
namespace {

bool is_unsupported(std::string_view word) {
  static const std::set<std::string_view> words{"catch",  "class", "delete", "enum", "extends",
                                                "import", "in",    "super",  "with", "instanceof",
                                                "throw",  "try",   "finally"};
  return words.contains(word);
}

bool is_reserved(std::string_view word) {
  static const std::set<std::string_view> words{
      "break",  "case", "const", "continue", "debugger", "default", "do",    "else",
      "export", "for",  "false", "function", "if",       "let",     "new",   "null",
      "return", "this", "true",  "switch",   "typeof",   "var",     "while", "void"};
  return words.contains(word) || is_unsupported(word);
}

bool spells(const Token& token, std::string_view text) {
  return token.type != Token::Type::String && token.text == text;
}

}  // namespace

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::take() { return at_end() ? peek() : tokens_[next_++]; }

bool TokenStream::at(std::string_view text, std::size_t ahead) const {
  return spells(peek(ahead), text);
}

bool TokenStream::at_name(std::size_t ahead) const {
  return peek(ahead).type == Token::Type::Word && !is_reserved(peek(ahead).text);
}

bool TokenStream::at_parentheses_before(std::string_view text, std::size_t ahead) const {
  return at("(", ahead) && spells(tokens_[peek(ahead).partner + 1], text);
}

bool TokenStream::at_statement_end() const {
  return at(";") || at("}") || at_end() || peek().starts_line;
}

bool TokenStream::accept(std::string_view text) {
  if (!at(text)) return false;
  ++next_;
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (!accept(text)) refuse_next(fmt::format("'{}'", text));
}

void TokenStream::expect_statement_end() {
  if (!at_statement_end()) {
    const std::set<std::string_view> types{"float", "int",  "double", "bool",
                                           "vec2",  "vec3", "vec4"};
    refuse_next("';'", types.contains(previous().text)
                           ? "Declare variables with 'let' or 'const', and no type."
                           : "An operator or a semicolon may be missing before it.");
  }
  accept(";");
}

void TokenStream::refuse_next(std::string_view expected, std::string_view fix) const {
  const Token& token = peek();
  if (token.type == Token::Type::Word && is_unsupported(token.text)) {
    refuse(token.span, fmt::format("a kernel cannot use '{}'", token.text),
           token.text == "in"      ? "To go through an array, use 'for (const value of array)'."
           : token.text == "throw" ? "Return a value that marks the failure, such as NaN."
                                   : "Kernels are plain functions of numbers and arrays.");
  }
  refuse(token.span,
         fmt::format("expected {}, found {}", expected,
                     at_end() ? "the end of the text" : quote(token.span)),
         fix);
}

}  // namespace cellwise::js
