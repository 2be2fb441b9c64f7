// Runs the cases in this folder's JSON files on every device.
//
// A case has a name, a kind, a source, an output size (x first) and args, and perhaps constants and
// helper functions. Then it has either the values to expect, which are what JavaScript gives, or a
// word that its error must mention.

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

namespace cellwise {
namespace {

using nlohmann::json;

const std::map<std::string, json>& cases() {
  static const std::map<std::string, json> all = [] {
    std::map<std::string, json> by_name;
    for (const std::string file : {"cases.json", "more-cases.json"}) {
      for (const json& each : json::parse(std::ifstream("tests/language/" + file))) {
        by_name[each["name"]] = each;
      }
    }
    return by_name;
  }();
  return all;
}

// Two cases are mistakes that C++ refuses when the caller is compiled.
static_assert(!std::is_constructible_v<Argument, const char*> &&
              !std::is_constructible_v<Argument, std::string>);
static_assert(!std::is_constructible_v<Shape, double>);

std::vector<std::string> runnable_cases() {
  std::vector<std::string> names;
  for (const auto& [name, each] : cases()) {
    if (name != "string-argument" && name != "fractional-output") names.push_back(name);
  }
  return names;
}

/// NaN and the infinities are written as strings.
double number(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

template <typename T>
void flatten(const json& value, std::vector<T>& numbers) {
  if (!value.is_array()) return numbers.push_back(static_cast<T>(number(value)));
  for (const json& part : value) flatten(part, numbers);
}

template <typename T>
AnyArray upload(const Device& device, const json& rows) {
  Shape shape;
  for (const json* row = &rows; row->is_array(); row = &row->front()) shape.append(row->size());
  std::vector<T> numbers;
  flatten(rows, numbers);
  return device.upload(numbers, shape);
}

Argument argument(const Device& device, const json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>();
  if (value.is_array()) return upload<float>(device, value);
  const std::map<std::string, AnyArray (*)(const Device&, const json&)> typed{
      {"Float32Array", upload<float>},      {"Float64Array", upload<float>},
      {"Int32Array", upload<std::int32_t>}, {"Uint32Array", upload<std::uint32_t>},
      {"Int16Array", upload<std::int16_t>}, {"Int8Array", upload<std::int8_t>},
      {"Uint8Array", upload<std::uint8_t>}};
  return typed.at(value["type"])(device, value["data"]);
}

std::vector<float> run(const Device& device, const json& spec) {
  JsSource source{.text = spec["source"],
                  .helpers = spec.value("functions", std::vector<std::string>{})};
  const json constants = spec.value("constants", json::object());
  for (const auto& [name, value] : constants.items()) {
    source.constants.push_back({name, argument(device, value)});
  }
  std::vector<Argument> arguments;
  for (const json& value : spec["args"]) arguments.push_back(argument(device, value));
  std::vector<int> extents = spec["output"];
  std::ranges::reverse(extents);
  return js_kernel(source).on(device).over(extents).call(arguments).front().read<float>();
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
