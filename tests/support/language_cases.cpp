#include "support/language_cases.hpp"

#include <algorithm>
#include <fstream>

namespace cellwise::testing::language {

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

std::vector<std::string> runnable_cases() {
  std::vector<std::string> names;
  for (const auto& [name, each] : cases()) {
    if (name != "string-argument" && name != "fractional-output") names.push_back(name);
  }
  return names;
}

double number(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

namespace {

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

}  // namespace

Call call_of(const Device& device, const json& spec) {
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
  return {js_kernel(source).on(device).over(extents), arguments};
}

}  // namespace cellwise::testing::language
