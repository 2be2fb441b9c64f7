#include "minify.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <regex>
#include <utility>

#include "web_sources.hpp"

namespace cellwise::command {
namespace {

/// `v12` after `v11` becomes `v'1`, where both stand between the same characters. No shader
/// language has an apostrophe.
std::string with_relative_numbers(const std::string& source) {
  static const std::regex name(R"(([ -/:-?[{}]v(?:ar)?)(0|[1-9]\d{0,5})(?=([ -/:-?[\]])))");
  std::map<std::string, int> latest;
  std::string packed;
  auto rest = source.begin();
  for (std::sregex_iterator at(source.begin(), source.end(), name), end; at != end; ++at) {
    const std::smatch& match = *at;
    const int number = std::stoi(match[2]);
    packed.append(rest, match[2].first);
    packed +=
        fmt::format("'{}", number - std::exchange(latest[match.str(1) + match.str(3)], number));
    rest = match[2].second;
  }
  return packed.append(rest, source.end());
}

constexpr std::string_view kString = R"('[^'\n]*'|"[^"\n]*"|`[^`]*`)";

/// In `replacement`, the pattern's first group is $2.
std::string replaced_outside_strings(const std::string& code, std::string_view pattern,
                                     const char* replacement) {
  const std::regex string_or_pattern(fmt::format("({})|{}", kString, pattern));
  std::string replaced;
  auto rest = code.begin();
  for (std::sregex_iterator at(code.begin(), code.end(), string_or_pattern), end; at != end; ++at) {
    const std::smatch& match = *at;
    if (match[1].matched) continue;
    replaced.append(rest, match[0].first).append(match.format(replacement));
    rest = match[0].second;
  }
  return replaced.append(rest, code.end());
}

/// Nothing outside a class can name its private members, so a letter will do for each.
std::string with_short_private_names(std::string code) {
  static const std::regex long_name(R"(this\.(#\w\w+))");
  std::smatch found;
  for (char letter = 'a'; letter <= 'z' && std::regex_search(code, found, long_name); ++letter)
    code = std::regex_replace(code, std::regex(found.str(1) + R"(\b)"), std::string{'#', letter});
  return code;
}

}  // namespace

std::string compact(const std::string& code) {
  static const std::regex line_start(R"(\n\s*(//.*\s*)*)");
  return std::regex_replace(code, line_start, "\n");
}

std::string pack_shader(const std::string& source) {
  static const std::regex padding(
      R"(([\w)\]]) ([-+*/%=<>&|^?:{]+)\s(?=[\w(])|([,;:]) |([;{}])\n(?!#))");
  return with_relative_numbers(std::regex_replace(compact(source), padding, "$1$2$3$4"));
}

std::string runtime_code(std::string_view name) {
  static const std::regex left_out(R"(/\*\*[^]*?\*/ ?|(\n)(import [^;]*;|export ))");
  constexpr std::array kShortenings{
      std::pair{R"(\s*([=,:;{}()?|&*<>[\]])\s*| ([-+/%]) (?![-+]))", "$2$3"},
      std::pair{R"([,;](?=[}\]])|,(?=\))|\bnew (?=Error\())", ""},
      std::pair{R"(\bconst\b)", "let"}};
  const std::string text = "\n" + std::string(web_sources().at(name));
  std::string code = compact(std::regex_replace(text, left_out, "$1"));
  for (const auto& [pattern, replacement] : kShortenings)
    code = replaced_outside_strings(code, pattern, replacement);
  return with_short_private_names(std::move(code));
}

}  // namespace cellwise::command
