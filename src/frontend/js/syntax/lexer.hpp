#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/js/diagnostics.hpp"

namespace cellwise::js {

struct Token {
  enum class Type : std::uint8_t { End, Word, Symbol, Number, String };

  Type type = Type::End;
  Span span;
  /// With escapes decoded.
  std::string text;
  double number = 0;
  bool starts_line = false;
  /// For an opening bracket, the position of the token that closes it.
  std::size_t partner = 0;
};

/// Ends with an End token. Brackets are balanced.
std::vector<Token> tokenize(const Source& source);

}  // namespace cellwise::js
