#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/js/syntax/lexer.hpp"

namespace cellwise::js {

class TokenStream {
 public:
  explicit TokenStream(const Source& source) : tokens_(tokenize(source)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& previous() const { return tokens_[next_ - 1]; }
  const Token& take();
  bool at_end() const { return peek().type == Token::Type::End; }

  /// Whether this word or symbol comes next.
  bool at(std::string_view text, std::size_t ahead = 0) const;
  /// Whether a word that is not reserved comes next.
  bool at_name(std::size_t ahead = 0) const;
  /// Whether a parenthesis opens there, and `text` follows the one that closes it.
  bool at_parentheses_before(std::string_view text, std::size_t ahead = 0) const;
  /// Whether a semicolon comes next, or JavaScript would insert one.
  bool at_statement_end() const;

  bool accept(std::string_view text);
  void expect(std::string_view text);
  void expect_statement_end();
  [[noreturn]] void refuse_next(std::string_view expected, std::string_view fix = {}) const;

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace cellwise::js
