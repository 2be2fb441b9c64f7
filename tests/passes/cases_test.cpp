// Runs the cases of each pass, which are in the file of its name in cases/. docs/compiler-tools.md
// describes those files.

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "ir/text/printer.hpp"
#include "ir/traits.hpp"
#include "passes/pass.hpp"

namespace cellwise::testing {
namespace {

const std::filesystem::path kCaseFolder = "tests/passes/cases";

struct PassCase {
  std::string title;
  std::string before;
  /// "becomes", "stays" or "is refused".
  std::string outcome;
  std::string after;
};

std::vector<PassCase> read_cases(const std::string& pass) {
  std::vector<PassCase> cases;
  std::ifstream file(kCaseFolder / (pass + ".ir"));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("=== ")) {
      cases.push_back({line.substr(4)});
    } else if (cases.empty()) {
      continue;
    } else if (line.starts_with("--- ")) {
      cases.back().outcome = line.substr(4);
    } else if (cases.back().outcome.empty()) {
      cases.back().before += line + "\n";
    } else if (!line.empty()) {
      cases.back().after += line + "\n";
    }
  }
  return cases;
}

std::string after_pass(const passes::Unit& unit, std::string_view pass) {
  passes::PassRunner runner(unit);
  runner.run(pass);
  return ir::print(runner.unit.function);
}

/// The listing with each value named by what it computes, and the values between two statements
/// sorted. C++ leaves the order of a call's arguments open, so a pass may emit those in any order.
std::vector<std::string> in_any_order(const std::string& listing) {
  static const std::regex kName(R"(%\d+)");
  static const std::regex kValue(R"( *(%\d+): (.*[^{]))");
  static const std::regex kCommutes(
      R"((.* = (?:add|mul|and|or|xor|u?min|u?max|eq|ne) (?:\[.*\] )?)(\S+), (\S+))");
  std::map<std::string, std::string> names;
  std::vector<std::string> lines;
  std::ptrdiff_t statements_end = 0;
  const auto renamed = [&](const std::string& text) {
    std::string result;
    for (std::sregex_token_iterator it(text.begin(), text.end(), kName, {-1, 0}), end; it != end;
         ++it) {
      // A construct is first met where it is defined.
      if (it->str().starts_with('%')) {
        result += names.try_emplace(*it, "#" + std::to_string(statements_end)).first->second;
      } else {
        result += *it;
      }
    }
    return result;
  };
  std::istringstream text(listing);
  for (std::string line; std::getline(text, line);) {
    std::smatch value;
    if (!std::regex_match(line, value, kValue)) {
      std::sort(lines.begin() + statements_end, lines.end());
      lines.push_back(renamed(line));
      statements_end = std::ssize(lines);
      continue;
    }
    std::string formula = renamed(value[2]);
    if (std::smatch parts; std::regex_match(formula, parts, kCommutes) && parts[3] < parts[2])
      formula = parts.format("$1$3, $2");
    names[value[1]] =
        std::to_string(statements_end) + "#" + std::to_string(std::hash<std::string>{}(formula));
    lines.push_back(formula);
  }
  return lines;
}

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const passes::Pass& pass : passes::all_passes()) names.emplace_back(pass.name);
  return names;
}

using EachPass = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, EachPass, ::testing::ValuesIn(pass_names()),
                         [](const auto& each) { return each.param; });

TEST_P(EachPass, DoesWhatItsCasesSay) {
  const passes::Pass& pass = passes::find_pass(GetParam());
  std::set<std::string> outcomes;
  for (const auto& [title, before, outcome, after] : read_cases(GetParam())) {
    SCOPED_TRACE(title);
    outcomes.insert(outcome);
    const passes::Unit unit = passes::parse_unit(before, title);
    const std::string unchanged = ir::print(unit.function);
    if (outcome == "stays") {
      EXPECT_EQ(after_pass(unit, pass.name), unchanged);
    } else if (outcome == "is refused") {
      ASSERT_FALSE(after.empty());
      const std::string part = after.substr(0, after.size() - 1);
      EXPECT_THAT([&] { after_pass(unit, pass.name); },
                  ::testing::ThrowsMessage<Error>(::testing::HasSubstr(part)));
    } else {
      ASSERT_EQ(outcome, "becomes");
      const std::string actual = after_pass(unit, pass.name);
      if (in_any_order(actual) != in_any_order(after)) {
        EXPECT_EQ(actual, after);
      }
      // The case must fail for a pass that does nothing, whatever the clean-up does.
      EXPECT_NE(in_any_order(after), in_any_order(unchanged));
      if (!pass.then_simplify ||
          !passes::find_pass("simplify").needs.admits(traits_of(unit.function)))
        continue;
      EXPECT_NE(in_any_order(after), in_any_order(after_pass(unit, "simplify")));
    }
  }
  EXPECT_THAT(outcomes, ::testing::IsSupersetOf({"becomes", "stays"}));
}

TEST(PassCases, EachFileIsOfAPass) {
  for (const auto& entry : std::filesystem::directory_iterator(kCaseFolder)) {
    EXPECT_THAT(pass_names(), ::testing::Contains(entry.path().stem().string()));
  }
}

}  // namespace
}  // namespace cellwise::testing
