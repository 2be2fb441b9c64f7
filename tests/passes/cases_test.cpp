// Runs the cases of each pass, which are in the file of its name in cases/. docs/compiler-tools.md
// describes those files.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <set>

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
      EXPECT_EQ(after_pass(unit, pass.name), after);
      // The case must fail for a pass that does nothing, whatever the clean-up does.
      EXPECT_NE(after, unchanged);
      if (!pass.then_simplify ||
          !passes::find_pass("simplify").needs.admits(traits_of(unit.function)))
        continue;
      EXPECT_NE(after, after_pass(unit, "simplify"));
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
