#include "frontend/common/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cellwise/error.hpp"

namespace cellwise::frontend {
namespace {

/// How much of a long line, such as a minifier's, is shown on each side of the caret.
constexpr std::size_t kContext = 60;
constexpr std::size_t kLongestQuote = 48;

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string_view first_bytes(std::string_view text, std::size_t count) {
  while (count > 0 && count < text.size() && continues_character(text[count])) --count;
  return text.substr(0, count);
}

std::string_view rest_of_line(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string_view line_before(Span span) {
  std::string_view text = std::string_view(span.source->text).substr(0, span.begin);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text.substr(text.find_last_of("\r\n") + 1);
}

/// Tabs would move the caret, and other control characters could drive the terminal.
std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return result;
}

std::string excerpt(Span span) {
  std::string before(line_before(span));
  if (before.size() > kContext) {
    before = "..." + before.substr(first_bytes(before, before.size() - kContext).size());
  }
  const std::string_view rest =
      rest_of_line(std::string_view(span.source->text).substr(span.begin));
  const std::string_view after = first_bytes(rest, kContext);
  const std::size_t marked = count_characters(after.substr(0, span.end - span.begin));
  return fmt::format("  {}{}{}\n  {}^{}", printable(before), printable(after),
                     after.size() < rest.size() ? "..." : "",
                     std::string(count_characters(before), ' '),
                     std::string(std::max<std::size_t>(marked, 1) - 1, '~'));
}

/// Counts the letters that are added, dropped, changed or swapped. A change of case costs nothing.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older = std::exchange(previous, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = (a[i - 1] | 0x20) == (b[j - 1] | 0x20) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string locate(Span span) {
  return fmt::format("{}:{}:{}", span.source->name, span.line, span.column);
}

std::string quote(Span span) {
  const std::string_view shown = first_bytes(rest_of_line(span.text()), kLongestQuote);
  return fmt::format("'{}{}'", printable(shown), shown.size() < span.text().size() ? "..." : "");
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates,
                    std::string otherwise) {
  if (name.size() > kLongestQuote) return otherwise;
  std::size_t least = (name.size() + 1) / 4 + 1;
  for (const std::string& candidate : candidates) {
    if (const std::size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      otherwise = fmt::format("Did you mean '{}'?", candidate);
    }
  }
  return otherwise;
}

void refuse(Span span, std::string_view problem, std::string_view fix) {
  throw CompileError(fmt::format("{}: {}\n{}{}{}", locate(span), problem, excerpt(span),
                                 fix.empty() ? "" : "\n", fix));
}

}  // namespace cellwise::frontend
