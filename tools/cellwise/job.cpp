#include "job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cellwise/io.hpp>
#include <cellwise/typed_source.hpp>

#include "python_job.hpp"
#include "support/files.hpp"
#include "system/system.hpp"
#include "values.hpp"
#include "warning.hpp"

namespace cellwise::command {
namespace {

bool assigns(const std::vector<Assignment>& assignments, const std::string& name) {
  return std::ranges::count(assignments, name, &Assignment::name) > 0;
}

Device open_device(const std::string& name) {
  Device device = Device::open(name == "auto" ? "fastest" : name);
  const bool asked_for = name != "auto" || system::environment("CELLWISE_DEVICE") == device.name();
  if (device.name() == "reference" && !asked_for) {
    warn("only the interpreter is available, which is very slow; `cellwise devices` says why");
  }
  return device;
}

void show_progress(const TuningStep& step) {
  fmt::print(stderr, "tuning {}/{}: {:9.3f} ms  {}\n", step.done, step.total, step.milliseconds,
             step.schedule);
}

/// A rule that names the array wins over one for all.
Argument bounded(const Value& value, const Request& request) {
  Argument argument = value.argument;
  for (const std::string& array : {std::string(), value.name}) {
    for (const BoundaryRule& rule : request.boundaries) {
      if (rule.array == array && is_array(argument)) argument = {argument.array(), rule.boundary};
    }
  }
  return argument;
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
    throw ArgumentError(
        fmt::format("kernel {}({}) has no parameter '{}'; the last function in the file is the "
                    "kernel, and a constant needs --const",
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

void require_array(const AnyKernel& kernel, const std::vector<Argument>& arguments,
                   const Request& request) {
  // An accumulator's size says nothing of how many cells contribute.
  if (std::ranges::count_if(arguments, is_array) > std::ssize(request.accumulators)) return;
  std::string missing;
  for (const std::string& name : std::span(kernel.parameters()).subspan(arguments.size())) {
    missing += name + "=VALUE ";
  }
  throw ArgumentError(
      fmt::format("kernel '{}' is given no array to take the output's size from: add {}{}--size "
                  "W[xH[xD]]",
                  kernel.name(), missing, missing.empty() ? "" : "or "));
}

/// What a job is made of.
struct Parts {
  JsSource source;
  Device device;
  std::vector<Value> constants{};
  std::vector<Value> arguments{};

  JsSource source_with_constants(const Request& request) const {
    JsSource result = source;
    for (const Value& each : constants)
      result.constants.push_back({each.name, bounded(each, request)});
    return result;
  }

  bool has_scalar_file() const {
    const auto is_one = [](const Value& value) { return value.scalar_file.has_value(); };
    return std::ranges::any_of(constants, is_one) || std::ranges::any_of(arguments, is_one);
  }
};

JsSource read_source(const Request& request) {
  // More than a source may have, so that a file without end is refused like any that is too long.
  constexpr std::size_t kMostBytes = 4 << 20;
  return {tools::read_file(request.kernel_file, kMostBytes), request.kernel_file};
}

Parts read_parts(const Request& request) {
  Parts parts{read_source(request), open_device(request.device)};
  const bool has_long_output = request.output_type && size_of(*request.output_type) == 8;
  if (has_long_output || request.precision == Precision::Double) {
    parts.source.precision = Precision::Double;
  }
  const Precision precision = parts.source.precision;
  const std::uint64_t seed = request.options.seed.value_or(0);
  for (const Assignment& constant : request.constants) {
    parts.constants.push_back(make_value(constant, parts.device, seed, precision));
  }
  const JsKernel kernel = js_kernel(parts.source_with_constants(request));
  std::vector<Assignment> given = request.arguments;
  // A fraction, as the clock will give.
  if (request.has_clock && std::ranges::count(kernel.parameters(), "time") > 0)
    given.push_back({"time", "0.5"});
  for (const Assignment& argument : in_order(given, kernel)) {
    parts.arguments.push_back(make_value(argument, parts.device, seed, precision));
  }
  return parts;
}

Job assemble(const Parts& parts, const Request& request) {
  JsSource source = parts.source_with_constants(request);
  source.result = request.output_type.value_or(
      source.precision == Precision::Double ? Storage::Float64 : Storage::Float32);
  source.accumulators = request.accumulators;
  source.slices = request.slices;
  source.planar = request.planar;
  std::vector<Argument> arguments;
  for (const Value& value : parts.arguments) {
    arguments.push_back(bounded(value, request));
    if (const auto rule = arguments.back().boundary()) {
      source.boundaries.push_back({value.name, *rule});
    }
  }
  const JsKernel kernel = js_kernel(source, request.options).on(parts.device);
  if (!request.grid) require_array(kernel, arguments, request);
  return {parts.device, request.grid ? kernel.over(*request.grid) : kernel, std::move(arguments)};
}

/// Throws unless the kernel takes these arguments.
Job checked(Job job) {
  job.kernel.listing(Listing::Ir, job.arguments);
  return job;
}

/// For a kernel that indexes a file of no axes, or takes its size from one.
std::optional<Job> with_scalars_as_arrays(Parts parts, const Request& request) {
  try {
    for (std::vector<Value>* values : {&parts.constants, &parts.arguments}) {
      for (Value& value : *values) {
        if (value.scalar_file)
          value.argument =
              io::load(parts.device, *value.scalar_file, {.precision = parts.source.precision});
      }
    }
    return checked(assemble(parts, request));
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<JsConstant> constants_of(const Job& job) {
  const std::optional<detail::TypedSource> typed = detail::typed_source_of(job.kernel);
  return typed ? typed->constants : source_of(job.kernel).constants;
}

std::vector<Argument> inputs_of(const Job& job) {
  std::vector<Argument> inputs = job.arguments;
  for (const auto& [name, value] : constants_of(job)) inputs.push_back(value);
  return inputs;
}

Job prepare(Request request) {
  check_boundary_names(request);
  request.options.on_tuning = show_progress;
  if (is_python(request)) return prepare_python(request, open_device(request.device));
  const Parts parts = read_parts(request);
  if (!parts.has_scalar_file()) return assemble(parts, request);
  try {
    return checked(assemble(parts, request));
  } catch (const UserError&) {
    if (std::optional<Job> job = with_scalars_as_arrays(parts, request)) return *job;
    throw;
  }
}

}  // namespace cellwise::command
