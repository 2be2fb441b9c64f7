#include "ir/text/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "cellwise/error.hpp"

namespace cellwise::ir::text {
namespace {

constexpr std::string_view kBlanks = " \t\r";
constexpr std::string_view kEndsWord = " \t\r\n()[]{},:=\"";

}  // namespace

Scanner::Scanner(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  do advance();
  while (token_ == "\n");
}

void Scanner::advance() {
  const auto within = [&](std::size_t position) { return std::min(position, text_.size()); };
  std::size_t start = within(text_.find_first_not_of(kBlanks, next_));
  if (text_.substr(start).starts_with("//")) start = within(text_.find('\n', start));
  const bool is_string = text_.substr(start).starts_with('"');
  next_ = is_string ? within(within(text_.find_first_of("\"\n", start + 1)) + 1)
                    : within(std::max(text_.find_first_of(kEndsWord, start), start + 1));
  token_ = text_.substr(start, next_ - start);
}

std::string_view Scanner::take() {
  const std::string_view taken = token_;
  last_taken_ = taken.data() - text_.data();
  advance();
  return taken;
}

bool Scanner::accept(std::string_view wanted) {
  if (token_ != wanted) return false;
  take();
  return true;
}

void Scanner::expect(std::string_view wanted) {
  if (!accept(wanted)) fail_expecting(fmt::format("'{}'", wanted));
}

void Scanner::end_line() {
  if (!at_line_end()) fail_expecting("the end of the line");
  while (token_ == "\n") take();
}

std::string Scanner::take_string() {
  if (!at_string()) fail_expecting("a string");
  std::string_view rest = take().substr(1);
  if (!rest.ends_with('"')) fail("the string does not end on its line");
  rest.remove_suffix(1);
  std::string text;
  for (; !rest.empty(); rest.remove_prefix(rest[0] == '\\' ? 3 : 1)) {
    auto code = static_cast<unsigned char>(rest[0]);
    if (rest[0] == '\\' &&
        (rest.size() < 3 ||
         std::from_chars(&rest[1], &rest[1] + 2, code, 16).ptr != &rest[1] + 2)) {
      fail("a backslash needs two hexadecimal digits");
    }
    text += static_cast<char>(code);
  }
  return text;
}

int Scanner::take_integer(Interval allowed) { return integer(take(), allowed); }

int Scanner::take_field(std::string_view name, Interval allowed) {
  expect(name);
  expect("=");
  return take_integer(allowed);
}

int Scanner::take_choice(std::span<const std::string_view> words, std::string_view what) {
  const auto found = std::ranges::find(words, token_);
  if (found == words.end()) fail_expecting(what);
  take();
  return static_cast<int>(found - words.begin());
}

int Scanner::integer(std::string_view word, Interval allowed) const {
  int number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size() || !allowed.contains(number)) {
    fail(fmt::format("expected a whole number from {} to {}, not '{}'", allowed.low, allowed.high,
                     word));
  }
  return number;
}

std::vector<int> Scanner::integers(std::string_view word, char separator, std::size_t most,
                                   Interval allowed) const {
  std::vector<int> numbers;
  for (std::size_t end = 0; end != std::string_view::npos; word.remove_prefix(end + 1)) {
    end = numbers.size() + 1 < most ? word.find(separator) : std::string_view::npos;
    numbers.push_back(integer(word.substr(0, end), allowed));
  }
  return numbers;
}

void Scanner::fail(std::string_view message) const {
  const std::string_view before = text_.substr(0, last_taken_);
  const std::size_t column = before.size() - (before.rfind('\n') + 1);
  throw CompileError(fmt::format("{}:{}:{}: {}", file_, std::ranges::count(before, '\n') + 1,
                                 column + 1, message));
}

void Scanner::fail_expecting(std::string_view what) {
  const std::string found = token_.empty()   ? "the end of the text"
                            : token_ == "\n" ? "the end of the line"
                                             : fmt::format("'{}'", token_);
  take();
  fail(fmt::format("expected {}, not {}", what, found));
}

}  // namespace cellwise::ir::text
