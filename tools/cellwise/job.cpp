#include "job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/files.hpp"
#include "values.hpp"

namespace cellwise::command {
namespace {

bool assigns(const std::vector<Assignment>& assignments, const std::string& name) {
  return std::ranges::count(assignments, name, &Assignment::name) > 0;
}

Device open_device(const std::string& name) {
  Device device = Device::open(name);
  const char* setting = std::getenv("CELLWISE_DEVICE");
  const bool asked_for = name != "auto" || (setting != nullptr && device.name() == setting);
  if (device.name() == "reference" && !asked_for) {
    fmt::print(stderr,
               "cellwise: warning: only the interpreter is available, which is very slow; "
               "`cellwise devices` says why\n");
  }
  return device;
}

void show_progress(const TuningStep& step) {
  fmt::print(stderr, "tuning {}/{}: {:9.3f} ms  {}\n", step.done, step.total, step.milliseconds,
             step.schedule);
}

/// A rule that names the array wins over one for all.
Argument bounded_value(const Assignment& assignment, const Request& request, const Device& device) {
  Argument value = make_value(assignment, device, request.options.seed.value_or(0));
  for (const std::string& array : {std::string(), assignment.name}) {
    for (const BoundaryRule& rule : request.boundaries) {
      if (rule.array == array && is_array(value)) value = {value.array(), rule.boundary};
    }
  }
  return value;
}

void check_boundary_names(const Request& request) {
  for (const auto& [array, boundary] : request.boundaries) {
    if (array.empty() || assigns(request.arguments, array) || assigns(request.constants, array)) {
      continue;
    }
    throw ArgumentError(fmt::format("--boundary names '{}', which is given no value", array));
  }
}

/// Trailing parameters may be left out here, since they may have defaults.
std::vector<Assignment> in_order(const std::vector<Assignment>& given, const AnyKernel& kernel) {
  const std::vector<std::string>& parameters = kernel.parameters();
  for (const Assignment& assignment : given) {
    if (std::ranges::count(given, assignment.name, &Assignment::name) > 1) {
      throw ArgumentError(fmt::format("argument '{}' is given twice", assignment.name));
    }
    if (std::ranges::count(parameters, assignment.name) > 0) continue;
    std::string list;
    for (const std::string& name : parameters) list += (list.empty() ? "" : ", ") + name;
    throw ArgumentError(fmt::format("kernel {}({}) has no parameter '{}'; a constant needs --const",
                                    kernel.name(), list, assignment.name));
  }
  std::vector<Assignment> ordered;
  for (const std::string& name : std::span(parameters).first(given.size())) {
    if (!assigns(given, name)) {
      throw ArgumentError(
          fmt::format("kernel '{0}' needs a value for '{1}': add {1}=VALUE", kernel.name(), name));
    }
    ordered.push_back(*std::ranges::find(given, name, &Assignment::name));
  }
  return ordered;
}

void require_array(const AnyKernel& kernel, const std::vector<Argument>& arguments) {
  if (std::ranges::any_of(arguments, is_array)) return;
  std::string missing;
  for (const std::string& name : std::span(kernel.parameters()).subspan(arguments.size())) {
    missing += name + "=VALUE ";
  }
  throw ArgumentError(
      fmt::format("kernel '{}' is given no array to take the output's size from: add {}{}--size "
                  "W[xH[xD]]",
                  kernel.name(), missing, missing.empty() ? "" : "or "));
}

}  // namespace

JsSource read_source(const Request& request) {
  // More than a source may have, so that a file without end is refused like any that is too long.
  constexpr std::size_t kMostBytes = 4 << 20;
  return {tools::read_file(request.kernel_file, kMostBytes), request.kernel_file};
}

Job prepare(const Request& request) {
  check_boundary_names(request);
  JsSource source = read_source(request);
  const Device device = open_device(request.device);
  for (const Assignment& constant : request.constants) {
    source.constants.push_back({constant.name, bounded_value(constant, request, device)});
  }
  std::vector<Argument> arguments;
  for (const Assignment& argument : in_order(request.arguments, js_kernel(source))) {
    arguments.push_back(bounded_value(argument, request, device));
    if (const auto rule = arguments.back().boundary()) {
      source.boundaries.push_back({argument.name, *rule});
    }
  }
  Options options = request.options;
  options.on_tuning = show_progress;
  const JsKernel kernel = js_kernel(source, options).on(device);
  if (!request.grid) require_array(kernel, arguments);
  return {device, request.grid ? kernel.over(*request.grid) : kernel, std::move(arguments)};
}

}  // namespace cellwise::command
