#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/js/source.hpp"

namespace cellwise::js {

struct Token {
  enum class Type : std::uint8_t { End, Word, Symbol, Number, String };

  Type type = Type::End;
  Span span;
  /// The text, with its escapes decoded.
  std::string text;
  double number = 0;
  bool starts_line = false;
  /// For an opening bracket, the position of the token that closes it.
  std::size_t partner = 0;
};

/// The result ends with an End token. Unbalanced brackets are refused.
std::vector<Token> tokenize(const Source& source);

}  // namespace cellwise::js
