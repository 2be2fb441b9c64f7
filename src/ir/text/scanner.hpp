#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/interval.hpp"

namespace cellwise::ir::text {

/// Cuts the IR's text into words, strings and punctuation. A line's end is the token "\n", and `//`
/// begins a comment. Every failure is a CompileError that gives the line.
class Scanner {
 public:
  Scanner(std::string_view text, std::string file);

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view take();
  bool accept(std::string_view wanted);
  void expect(std::string_view wanted);
  /// Also passes over the blank lines that follow.
  void end_line();
  bool at_line_end() const { return token_.empty() || token_ == "\n"; }

  bool at_string() const { return token_.starts_with('"'); }
  std::string take_string();
  int take_integer(Interval allowed = {});
  /// Such as the 4 of `name=4`.
  int take_field(std::string_view name, Interval allowed = {});
  /// The position of the next word among these.
  int take_choice(std::span<const std::string_view> words, std::string_view what);

  int integer(std::string_view word, Interval allowed = {}) const;
  /// Such as `8x4x1`. There are at most `most`.
  std::vector<int> integers(std::string_view word, char separator, std::size_t most,
                            Interval allowed) const;

  /// At the token that was taken last.
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail_expecting(std::string_view what);

 private:
  void advance();

  std::string_view text_;
  std::string file_;
  std::string_view token_;
  std::size_t next_ = 0;
  std::size_t last_taken_ = 0;
};

}  // namespace cellwise::ir::text
