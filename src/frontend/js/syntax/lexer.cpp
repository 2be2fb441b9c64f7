#include "frontend/js/syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include "frontend/js/limits.hpp"

namespace cellwise::js {
namespace {

using namespace std::string_view_literals;

/// The symbols of several characters. The longest come first, since the first match wins.
constexpr std::array kLongSymbols{">>>="sv, "==="sv, "!=="sv,  "**="sv, "<<="sv, ">>="sv, ">>>"sv,
                                  "&&="sv,  "||="sv, "?\?="sv, "..."sv, "=>"sv,  "=="sv,  "!="sv,
                                  "<="sv,   ">="sv,  "&&"sv,   "||"sv,  "??"sv,  "?."sv,  "++"sv,
                                  "--"sv,   "+="sv,  "-="sv,   "*="sv,  "/="sv,  "%="sv,  "&="sv,
                                  "|="sv,   "^="sv,  "<<"sv,   ">>"sv,  "**"sv};
constexpr std::string_view kSingleSymbols = "{}()[];,<>+-*/%&|^!~?:=.";
constexpr std::string_view kOpening = "([{", kClosing = ")]}";

bool is_between(char32_t c, char32_t first, char32_t last) { return first <= c && c <= last; }
bool is_digit(char32_t c) { return is_between(c, '0', '9'); }
bool is_line_break(char32_t c) { return c == '\n' || c == '\r' || c == 0x2028 || c == 0x2029; }

bool is_space(char32_t c) {
  return c == ' ' || is_between(c, '\t', '\r') || c == 0xA0 || c == 0x1680 ||
         is_between(c, 0x2000, 0x200A) || c == 0x202F || c == 0x205F || c == 0x3000 ||
         c == 0xFEFF || is_line_break(c);
}

/// A name may hold any character beyond ASCII, except spaces and the signs that get pasted in by
/// mistake, such as curly quotes and "−".
bool is_name_character(char32_t c) {
  if (c < 0x80) return is_between(c | 0x20, 'a', 'z') || is_digit(c) || c == '_' || c == '$';
  if (c <= 0xBF) return c == 0xAA || c == 0xB5 || c == 0xB7 || c == 0xBA;
  return !is_space(c) && c != 0xD7 && c != 0xF7 && c != 0x200B && !is_between(c, 0x200E, 0x206F) &&
         !is_between(c, 0x2190, 0x2BFF) && !is_between(c, 0xFF01, 0xFF0F) &&
         !is_between(c, 0xFF1A, 0xFF20);
}

int digit_value(char c) {
  if (is_digit(c)) return c - '0';
  return is_between(c | 0x20, 'a', 'f') ? (c | 0x20) - 'a' + 10 : 16;
}

void append_utf8(std::string& text, char32_t c) {
  if (c < 0x80) return text.push_back(static_cast<char>(c));
  int tail = c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>((0xFF80 >> tail) | (c >> (6 * tail))));
  while (tail-- > 0) text.push_back(static_cast<char>(0x80 | ((c >> (6 * tail)) & 0x3F)));
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : text_(source.text), locator_(source) {
    accept(frontend::kByteOrderMark);
  }

  std::vector<Token> run() {
    if (text_.size() > kMaxSourceBytes) {
      refuse(since(0), fmt::format("the source has more than {} bytes", kMaxSourceBytes),
             "Pass large tables as arguments or constants.");
    }
    do {
      const bool starts_line = skip_blanks();
      const std::size_t begin = at_;
      Token& token = tokens_.emplace_back(next());
      token.span = since(begin);
      token.starts_line = starts_line;
      if (token.type == Token::Type::Symbol) match_bracket(token);
    } while (tokens_.back().type != Token::Type::End);
    if (!open_.empty()) refuse_unclosed();
    return std::move(tokens_);
  }

 private:
  Span since(std::size_t begin) { return locator_.span(begin, at_); }

  bool at_end() const { return at_ == text_.size(); }
  char byte(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  bool accept(std::string_view text) {
    if (!text_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  char32_t take() {
    const auto first = static_cast<unsigned char>(text_[at_]);
    const int length = std::countl_one(first);
    char32_t c = first & (0x7F >> length);
    bool valid = length != 1 && length <= 4;
    for (int i = 1; i < length; ++i) {
      valid = valid && (byte(i) & 0xC0) == 0x80;
      c = c << 6 | (byte(i) & 0x3F);
    }
    at_ += valid ? std::max(length, 1) : 1;
    // Invalid UTF-8 is harmless in a comment, so it is refused only where it begins a token.
    return valid ? c : 0;
  }

  char32_t peek() {
    if (at_end()) return 0;
    const std::size_t begin = at_;
    const char32_t c = take();
    at_ = begin;
    return c;
  }

  /// Skips spaces and comments, and returns whether a line ended among them.
  bool skip_blanks() {
    bool new_line = false;
    for (;;) {
      const std::size_t begin = at_;
      if (accept("//") || (tokens_.empty() && accept("#!"))) {
        while (!at_end() && !is_line_break(peek())) take();
      } else if (accept("/*")) {
        const Span opening = since(begin);
        while (!accept("*/")) {
          if (at_end()) refuse(opening, "this comment is never closed", "End it with '*/'.");
          new_line = is_line_break(take()) || new_line;
        }
      } else if (is_space(peek())) {
        new_line = is_line_break(take()) || new_line;
      } else {
        return new_line;
      }
    }
  }

  Token next() {
    if (at_end()) return {};
    if (is_digit(byte()) || (byte() == '.' && is_digit(byte(1)))) return number();
    if (byte() == '\\' || is_name_character(peek())) return word();
    if (byte() == '"' || byte() == '\'' || byte() == '`') return string();
    return symbol();
  }

  Token word() {
    Token token{Token::Type::Word};
    while (byte() == '\\' || is_name_character(peek())) {
      append_utf8(token.text, byte() == '\\' ? unicode_escape() : take());
    }
    return token;
  }

  char32_t unicode_escape() {
    const std::size_t begin = at_;
    const bool braced = accept("\\u{");
    const bool escaped = braced || accept("\\u");
    char32_t c = 0;
    int count = 0;
    for (; escaped && count < (braced ? 6 : 4) && digit_value(byte()) < 16; ++count) {
      c = c * 16 + digit_value(text_[at_++]);
    }
    if (braced ? !accept("}") || c > 0x10FFFF : count != 4) {
      refuse(since(begin), "this is not a Unicode escape", "Write it as in '\\u03c0'.");
    }
    return c;
  }

  std::string digits(int base) {
    std::string result;
    while (digit_value(byte()) < base) {
      result += text_[at_++];
      if (byte() == '_' && digit_value(byte(1)) < base) ++at_;
    }
    return result;
  }

  static double whole(std::string_view digits, int base) {
    double value = 0;
    for (const char digit : digits) value = value * base + digit_value(digit);
    return value;
  }

  double decimal() {
    std::string text = digits(10);
    // A leading zero means octal, outside strict mode.
    if (text.starts_with('0') && text.size() > 1 && text.find_first_of("89") == text.npos) {
      return whole(text, 8);
    }
    const std::string fraction = accept(".") ? digits(10) : "";
    double exponent = 0;
    const bool has_sign = byte(1) == '+' || byte(1) == '-';
    if ((byte() | 0x20) == 'e' && is_digit(byte(has_sign ? 2 : 1))) {
      const double sign = byte(1) == '-' ? -1 : 1;
      at_ += has_sign ? 2 : 1;
      exponent = sign * std::min(whole(digits(10), 10), 1e15);
    }
    // The text is given no decimal point, so that the locale cannot affect its conversion.
    text += fraction + 'e' + std::to_string(std::llround(exponent) - std::ssize(fraction));
    return std::strtod(text.c_str(), nullptr);
  }

  Token number() {
    const std::size_t begin = at_;
    const int letter = byte() == '0' ? byte(1) | 0x20 : 0;
    const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    const bool prefixed = base != 10 && digit_value(byte(2)) < base;
    if (prefixed) at_ += 2;
    const double value = prefixed ? whole(digits(base), base) : decimal();
    if (is_name_character(peek())) {
      while (is_name_character(peek())) take();
      refuse(since(begin), fmt::format("{} is not a number", quote(since(begin))),
             "Numbers take no suffix, and a product needs its '*'.");
    }
    return {.type = Token::Type::Number, .number = value};
  }

  /// Strings only name things, so the escapes of control characters are not decoded.
  Token string() {
    const std::size_t begin = at_;
    const std::string_view closing = text_.substr(at_++, 1);
    Token token{Token::Type::String};
    while (!accept(closing)) {
      if (closing == "`" && accept("${")) {
        refuse(since(begin), "a kernel cannot build strings", "Kernels compute numbers.");
      }
      if (byte() == '\\' && byte(1) == 'u') {
        append_utf8(token.text, unicode_escape());
        continue;
      }
      const bool escaped = accept("\\");
      if (at_end() || (!escaped && closing != "`" && is_line_break(peek()))) {
        refuse(since(begin), "this string is never closed",
               fmt::format("End it with {}.", closing));
      }
      if (escaped) token.text += '\\';
      append_utf8(token.text, take());
    }
    return token;
  }

  Token symbol() {
    const std::size_t begin = at_;
    // In `a?.5:1` the dot belongs to the number.
    const bool is_alone = byte() == '?' && byte(1) == '.' && is_digit(byte(2));
    if (is_alone || !std::ranges::any_of(kLongSymbols, [&](auto text) { return accept(text); })) {
      const char32_t c = take();
      if (c == 0) refuse(since(begin), "this is not UTF-8 text", "Save it as UTF-8.");
      if (c >= 0x80 || kSingleSymbols.find(static_cast<char>(c)) == std::string_view::npos) {
        refuse(since(begin),
               fmt::format("unexpected character {} (U+{:04X})", quote(since(begin)), unsigned{c}),
               c >= 0x80 ? "If it was pasted from a document, type it again." : "");
      }
    }
    return {.type = Token::Type::Symbol, .text = std::string(since(begin).text())};
  }

  void match_bracket(const Token& token) {
    if (kOpening.find(token.text) != std::string_view::npos) open_.push_back(tokens_.size() - 1);
    const std::size_t kind = kClosing.find(token.text);
    if (kind == std::string_view::npos) return;
    if (open_.empty()) {
      refuse(token.span, fmt::format("this '{}' closes nothing", token.text),
             fmt::format("Remove it, or add the missing '{}'.", kOpening[kind]));
    }
    if (tokens_[open_.back()].text[0] != kOpening[kind]) refuse_unclosed();
    tokens_[open_.back()].partner = tokens_.size() - 1;
    open_.pop_back();
  }

  [[noreturn]] void refuse_unclosed() const {
    const Token& opening = tokens_[open_.back()];
    refuse(opening.span, fmt::format("this '{}' is never closed", opening.text),
           fmt::format("A '{}' is missing before {}.", kClosing[kOpening.find(opening.text)],
                       locate(tokens_.back().span)));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  frontend::Locator locator_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> open_;
};

}  // namespace

std::vector<Token> tokenize(const Source& source) { return Lexer(source).run(); }

}  // namespace cellwise::js
