#include "python_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/algorithms.hpp>
#include <cellwise/io.hpp>
#include <nlohmann/json.hpp>
#include <system_error>

#include "json_values.hpp"
#include "levels.hpp"
#include "support/scratch_folder.hpp"
#include "system/system.hpp"
#include "values.hpp"

namespace cellwise::command {
namespace {

using nlohmann::json;

bool is_json_array(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string::npos && text[first] == '[';
}

/// The value as NumPy would have it, but that an image still holds vectors. Files keep their types.
Value python_value(const Assignment& assignment, const Device& device, const Request& request) {
  const auto& [name, text] = assignment;
  const bool is_written_out = is_json_array(text);
  try {
    if (const auto exact = integers_from_json(text, device, request.precision))
      return {name, *exact};
  } catch (const std::runtime_error& error) {
    throw ArgumentError(fmt::format("the value of '{}': {}", name, error.what()));
  }
  const bool has_no_type = is_written_out || text.starts_with("zeros:");
  Value value = make_value(assignment, device, request.options.seed.value_or(0),
                           has_no_type ? request.precision : Precision::Double);
  if (is_written_out && request.precision == Precision::Single)
    value.argument = cast(value.argument.array(), Storage::Float32);
  return value;
}

/// A pixel's channels become an axis.
Argument without_pixels(const Argument& argument) {
  const AnyArray& array = argument.array();
  if (!array || array.element().components <= 2) return argument;
  Shape shape = array.shape();
  shape.append(array.element().components);
  return array.reshaped(shape);
}

/// For `_value_of` in _command.py. Where we have lost a file's dtype, Python looks it up.
json describe(const Value& value, const std::string& text) {
  if (value.scalar_file) return {{"source", text}};
  const Argument& argument = value.argument;
  if (is_array(argument)) {
    const auto [storage, components] = argument.array().element();
    const Shape& shape = argument.array().shape();
    json array{{"dtype", components == 2 ? fmt::format("complex{}", 16 * size_of(storage))
                                         : std::string(name_of(storage))},
               {"shape", std::vector(shape.begin(), shape.end())}};
    if (storage == Storage::Uint8 && is_json_array(text)) array["dtype"] = "bool";
    if (storage == Storage::Uint8 && !is_json_array(text)) array["source"] = text;
    return array;
  }
  const double number = argument.numbers()[0];
  if (argument.kind() == Argument::Kind::Boolean) return {{"number", number != 0}};
  if (text.find_first_not_of("-0123456789 \t\r\n") == std::string::npos &&
      argument.fits(Storage::Int64))
    return {{"number", static_cast<std::int64_t>(argument.low_bits())}};
  // JSON has no infinity and no NaN.
  return {{"real", fmt::format("{}", number)}};
}

json settings_of(const Request& request) {
  constexpr std::array kRules{"zero", "clamp", "wrap", "flat"};
  constexpr std::array kJoinNames{"sum", "min", "max"};
  json settings = json::object();
  for (const auto& [array, rule] : request.boundaries)
    settings["boundary"][array] = kRules.at(static_cast<int>(rule));
  for (const auto& [array, join] : request.accumulators)
    settings["accumulators"][array] = kJoinNames.at(static_cast<int>(join));
  for (const auto& [array, axes] : request.slices) settings["slices"][array] = axes;
  if (request.planar) settings["planar"] = true;
  if (request.output_type) settings["dtype"] = name_of(*request.output_type);
  return settings;
}

/// What the command line leaves at its default stays as the kernel's decorator has it.
OptionChanges changes_of(const Options& given) {
  OptionChanges changes{.seed = given.seed, .on_tuning = given.on_tuning};
  if (given.math != MathMode::Default) changes.math = given.math;
  if (given.checked) changes.checked = true;
  if (!given.schedule.empty()) changes.schedule = given.schedule;
  if (given.tune) changes.tune = true;
  return changes;
}

void run_python(const std::string& order) {
  std::string python = system::environment("CELLWISE_PYTHON").value_or("");
  if (python.empty()) python = "python3";
  constexpr const char* kProgram =
      "import sys, importlib.util as u\n"
      "if not u.find_spec('cellwise'): sys.exit(f'cellwise: {sys.executable} lacks the package "
      "cellwise; "
      "install it with pip, or set CELLWISE_PYTHON to a Python that has it')\n"
      "import cellwise._command as c; c.lower_file(sys.argv[1])";
  try {
    if (!system::run_program({python, "-c", kProgram, order})) throw ReportedError();
  } catch (const std::system_error& error) {
    throw ArgumentError(fmt::format(
        "a .py kernel needs Python, and '{}' cannot be started ({}); set CELLWISE_PYTHON", python,
        error.code().message()));
  }
}

}  // namespace

bool is_python(const Request& request) {
  return request.kernel_file.ends_with(".py") || request.kernel_file.ends_with(".PY");
}

Job prepare_python(const Request& request, const Device& device) {
  const tools::ScratchFolder folder;
  json order{{"file", request.kernel_file},
             {"output", folder.path() + "/kernel.cwk"},
             {"settings", settings_of(request)},
             {"has_64_bits", device.info().has_64_bits && !request.is_for_web},
             {"has_clock", request.has_clock},
             {"grid", request.grid ? json(std::vector(request.grid->begin(), request.grid->end()))
                                   : json()},
             {"arguments", json::object()},
             {"constants", json::object()}};
  bool reads_16_bit_image = false;
  const auto take = [&](const Assignment& each, const std::string& kind, const Device& home) {
    json& all = order[kind + "s"];
    if (all.contains(each.name))
      throw ArgumentError(fmt::format("{} '{}' is given twice", kind, each.name));
    Value value = python_value(each, home, request);
    reads_16_bit_image = reads_16_bit_image || is_16_bit_image(value.argument);
    value.argument = without_pixels(value.argument);
    all[each.name] = describe(value, each.value);
    return value;
  };
  std::vector<Value> values;
  values.reserve(request.arguments.size() + 1);
  for (const Assignment& each : request.arguments) values.push_back(take(each, "argument", device));
  for (const Assignment& each : request.constants) {
    // Each process of a group writes a file of its own.
    const Value value = take(each, "constant", Device::open("reference"));
    if (!is_array(value.argument)) continue;
    const std::string file = fmt::format("{}/{}.npy", folder.path(), order["constants"].size());
    order["constants"][each.name]["file"] = file;
    io::save(file, value.argument.array());
  }
  if (request.has_clock) values.push_back({"time", 0.5});

  const std::string order_file = folder.path() + "/order.json";
  const std::string text = order.dump();
  io::save_bytes(order_file, std::as_bytes(std::span(text)));
  run_python(order_file);

  Job job{
      device,
      io::load_kernel(device, order["output"].get<std::string>()).also(changes_of(request.options)),
      {},
      reads_16_bit_image};
  for (const std::string& name : job.kernel.parameters())
    job.arguments.push_back(std::ranges::find(values, name, &Value::name)->argument);
  return job;
}

}  // namespace cellwise::command
