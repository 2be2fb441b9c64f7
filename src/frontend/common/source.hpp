#pragma once

// Source text, and the places in it that messages point at.

#include <cstddef>
#include <string>
#include <string_view>

namespace cellwise::frontend {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Whether this byte of UTF-8 belongs to the same character as the byte before it.
inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

struct Source {
  /// What messages call the text, such as a file's name.
  std::string name;
  std::string text;
};

/// A range of bytes in a source text.
struct Span {
  const Source* source = nullptr;
  std::size_t begin = 0;
  std::size_t end = 0;
  /// The position of `begin`. Columns count characters, not bytes.
  int line = 1;
  int column = 1;

  std::string_view text() const {
    return std::string_view(source->text).substr(begin, end - begin);
  }
};

/// Finds the line and column of byte offsets, in one pass over the text.
class Locator {
 public:
  explicit Locator(const Source& source);

  /// `begin` must not lie before the `begin` of the previous call.
  Span span(std::size_t begin, std::size_t end);

 private:
  Span last_;
};

/// Identifies a function, expression or symbol of any language's syntax tree by its address. The
/// code in this folder only compares these.
using NodeId = const void*;

}  // namespace cellwise::frontend
