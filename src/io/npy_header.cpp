#include "io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "io/formats.hpp"

namespace cellwise::io {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader dictionary() {
    std::optional<std::string> dtype;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::int64_t>> shape;
    expect("{");
    list_until("}", [&] {
      const std::string key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw FileProblem("it holds records; save each field as its own array");
        dtype = string();
      } else if (key == "fortran_order") {
        fortran_order = accept("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        shape = tuple();
      } else {
        fail("descr, fortran_order or shape");
      }
    });
    if (!dtype || !fortran_order || !shape) fail("descr, fortran_order and shape");
    return {*dtype, *fortran_order, *shape};
  }

 private:
  [[noreturn]] static void fail(std::string_view expected) {
    throw FileProblem("the .npy header is damaged (expected " + std::string(expected) + ")");
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail("'" + std::string(token) + "'");
  }

  void list_until(std::string_view closer, const auto& item) {
    while (!accept(closer)) {
      item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail("a string");
    std::string text(rest_.substr(0, end));
    if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; })) fail("plain text");
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<std::int64_t> tuple() {
    std::vector<std::int64_t> extents;
    expect("(");
    list_until(")", [&] {
      skip_spaces();
      std::int64_t& extent = extents.emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) fail("the length of an axis");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers.
    });
    return extents;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).dictionary(); }

std::string print_npy_header(const NpyHeader& header) {
  std::string extents;
  for (const std::int64_t extent : header.shape) {
    extents += (extents.empty() ? "" : ", ") + std::to_string(extent);
  }
  if (header.shape.size() == 1) extents += ',';
  return "{'descr': '" + header.dtype +
         "', 'fortran_order': " + (header.fortran_order ? "True" : "False") + ", 'shape': (" +
         extents + "), }";
}

}  // namespace cellwise::io
