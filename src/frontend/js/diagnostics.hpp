#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/js/script.hpp"

namespace cellwise::js {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// Bytes of a source text.
struct Span {
  const Source* source = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  /// Of `begin`. Columns count characters.
  int line = 1;
  int column = 1;

  std::string_view text() const {
    return std::string_view(source->text).substr(begin, end - begin);
  }
};

/// Such as "blur.js:3:14".
std::string locate(Span span);

/// The text in quotes, on one line and shortened if it is long.
std::string quote(Span span);

/// "Did you mean 'x'?" for the nearest candidate, or `otherwise` where none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates,
                    std::string otherwise);

/// Throws a CompileError that gives the place and the problem, the line with a caret, and the fix.
[[noreturn]] void refuse(Span span, std::string_view problem, std::string_view fix = {});

}  // namespace cellwise::js
