#pragma once

// Writing JSON, which is JavaScript too.

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace cellwise::codegen {

/// A string literal that is safe inside a comment or a script element too.
inline std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (char before = 0; const char c : text) {
    const bool ends_something =
        (c == '/' && (before == '*' || before == '<')) || (c == '!' && before == '<');
    if (c == '\n' || c == '"' || c == '\\') {
      result += {'\\', c == '\n' ? 'n' : c};
    } else if (static_cast<unsigned char>(c) < ' ' || ends_something) {
      result += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      result += c;
    }
    before = c;
  }
  return result + '"';
}

template <typename Range, typename Print>
std::string json_list(const Range& items, const Print& print) {
  std::string text;
  for (const auto& item : items) text += fmt::format("{}{}", text.empty() ? "" : ",", print(item));
  return "[" + text + "]";
}

template <typename Range>
std::string json_list(const Range& items) {
  return json_list(items, [](const auto& item) { return item; });
}

}  // namespace cellwise::codegen
