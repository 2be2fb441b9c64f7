// Runs the cases in this folder's JSON files on every device.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "cellwise/js_kernel.hpp"
#include "support/devices.hpp"
#include "support/language_cases.hpp"

namespace cellwise {
namespace {

using namespace testing::language;
using nlohmann::json;

// Two cases are mistakes that C++ refuses when the caller is compiled.
static_assert(!std::is_constructible_v<Argument, const char*> &&
              !std::is_constructible_v<Argument, std::string>);
static_assert(!std::is_constructible_v<Shape, double>);

std::vector<float> run(const Device& device, const json& spec) {
  const auto [kernel, arguments] = call_of(device, spec);
  return kernel.call(arguments).front().read<float>();
}

/// Of cases.json, gles20 refuses only those that are listed. It may refuse any of the others.
bool gles20_may_refuse(const std::string& name) {
  static const std::set<std::string> must_run = [] {
    std::set<std::string> names;
    for (const json& each : json::parse(std::ifstream("tests/language/cases.json"))) {
      names.insert(each["name"].get<std::string>());
    }
    for (const json& refused :
         json::parse(std::ifstream("tests/language/refused-by-gles20.json"))) {
      names.erase(refused.get<std::string>());
    }
    return names;
  }();
  return !must_run.contains(name);
}

using Language = ::testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(Language, MeansWhatJavaScriptMeans) {
  const Device device = testing::shared_device(std::get<0>(GetParam()));
  const json& spec = cases().at(std::get<1>(GetParam()));
  SCOPED_TRACE(spec["source"].get<std::string>());
  if (spec.contains("error")) {
    try {
      run(device, spec);
      FAIL() << "it was not refused";
    } catch (const UserError& error) {
      // The first line only, since the others repeat the source.
      const std::string message = error.what();
      const std::regex word("\\b" + spec["mentions"].get<std::string>());
      EXPECT_TRUE(std::regex_search(message.substr(0, message.find('\n')), word)) << message;
    }
    return;
  }
  const auto given = testing::unless_refused([&] { return run(device, spec); });
  if (!given) {
    ASSERT_TRUE(gles20_may_refuse(spec["name"]));
    GTEST_SKIP() << "gles20 refuses it.";
  }
  const std::vector<float>& result = *given;
  ASSERT_EQ(result.size(), spec["expect"].size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double expected = number(spec["expect"][i]);
    const bool agrees = std::isnan(expected)
                            ? std::isnan(result[i])
                            : result[i] == expected ||
                                  std::abs(result[i] - expected) <= spec["tolerance"].get<double>();
    EXPECT_TRUE(agrees) << "cell " << i << " is " << result[i] << ", not " << expected;
  }
}

INSTANTIATE_TEST_SUITE_P(, Language,
                         ::testing::Combine(::testing::ValuesIn(testing::device_names()),
                                            ::testing::ValuesIn(runnable_cases())),
                         [](const auto& info) {
                           return std::regex_replace(
                               std::get<0>(info.param) + "_" + std::get<1>(info.param),
                               std::regex("\\W"), "_");
                         });

}  // namespace
}  // namespace cellwise
