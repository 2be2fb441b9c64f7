#include <CLI/CLI.hpp>
#include <charconv>
#include <ranges>

#include "request.hpp"
#include "system/system.hpp"
#include "values.hpp"

namespace cellwise::command {
namespace {

using Words = std::vector<std::string>;

template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

const Choices<MathMode> kMathModes = {{"strict", MathMode::Strict}, {"fast", MathMode::Fast}};

const Choices<Boundary> kBoundaries = {{"zero", Boundary::Zero},
                                       {"clamp", Boundary::Clamp},
                                       {"wrap", Boundary::Wrap},
                                       {"flat", Boundary::Flat}};

const Choices<Listing> kForms(std::begin(detail::kListingNames), std::end(detail::kListingNames));

const Choices<Storage> kOutputTypes = {
    {"float32", Storage::Float32}, {"int32", Storage::Int32},     {"uint32", Storage::Uint32},
    {"int16", Storage::Int16},     {"uint16", Storage::Uint16},   {"int8", Storage::Int8},
    {"uint8", Storage::Uint8},     {"float64", Storage::Float64}, {"int64", Storage::Int64},
    {"uint64", Storage::Uint64},   {"float16", Storage::Float16}, {"bfloat16", Storage::BFloat16}};
const Choices<Precision> kPrecisions = {{"float32", Precision::Single},
                                        {"float64", Precision::Double}};

const Choices<Join> kJoins = {{"sum", Join::Sum}, {"min", Join::Min}, {"max", Join::Max}};

const Choices<int> kPngDepths = {{"8", 8}, {"16", 16}};

constexpr const char* kValuesHelp =
    "A VALUE is a JSON number, boolean or array; a .npy, .npz, .png or .jpg file; FILE.npz:NAME;\n"
    "random:SIZE; or zeros:SIZE. A SIZE is W[xH[xD...]], of up to 6 axes.";

template <typename Value>
std::string names_of(const Choices<Value>& choices) {
  std::string names;
  for (const auto& [name, value] : choices) names += (names.empty() ? "" : "|") + name;
  return names;
}

template <typename Value>
Value choose(const Choices<Value>& choices, const std::string& word, const std::string& option) {
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
  }
  throw UsageError(option + " takes " + names_of(choices) + ", not '" + word + "'");
}

Assignment assignment_of(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
    throw UsageError("expected NAME=VALUE, not '" + word + "'");
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

BoundaryRule rule_of(const std::string& word) {
  const auto [array, rule] =
      word.find('=') == std::string::npos ? Assignment{"", word} : assignment_of(word);
  return {array, choose(kBoundaries, rule, "--boundary")};
}

JsAccumulator accumulator_of(const std::string& word) {
  if (word.find('=') == std::string::npos) return {word};
  const auto [array, join] = assignment_of(word);
  return {array, choose(kJoins, join, "--accumulator")};
}

JsSlice slice_of(const std::string& word) {
  if (word.find('=') == std::string::npos) return {word};
  const auto [array, list] = assignment_of(word);
  std::vector<int> axes;
  for (const auto piece : std::views::split(list, ',')) {
    const char* end = piece.data() + piece.size();
    const auto parsed = std::from_chars(piece.data(), end, axes.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      throw UsageError("--slice takes axes such as 0 or 1,2, not '" + list + "'");
    }
  }
  return {array, axes};
}

std::uint64_t seed_of(const std::string& word) {
  std::uint64_t seed = 0;
  const char* end = word.data() + word.size();
  const auto parsed = std::from_chars(word.data(), end, seed);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    throw UsageError("--seed takes a whole number from 0 to 2^64 - 1, not '" + word + "'");
  }
  return seed;
}

/// An option that takes one word.
CLI::Option* add_option(CLI::App& app, const std::string& name, const std::string& syntax,
                        const std::string& help,
                        const std::function<void(const std::string&)>& take) {
  const auto take_each = [take](const Words& words) {
    for (const std::string& word : words) take(word);
    return true;
  };
  return app.add_option(name, take_each, help)->option_text(syntax);
}

CLI::App& add_verb(CLI::App& app, Request& request, Request::Verb verb, const std::string& name,
                   const std::string& help) {
  return *app.add_subcommand(name, help)->callback([&request, verb] { request.verb = verb; });
}

void add_kernel_options(CLI::App& app, Request& request) {
  Options& options = request.options;
  app.footer(kValuesHelp);
  add_option(app, "kernel", "KERNEL", "A .js or .py file, whose last function is the kernel",
             [&](const auto& word) { request.kernel_file = word; })
      ->required();
  add_option(app, "arguments", "NAME=VALUE...", "A value for each of its parameters",
             [&](const auto& word) { request.arguments.push_back(assignment_of(word)); })
      ->expected(0, -1)
      ->allow_extra_args();
  add_option(app, "--size", "SIZE", "The output's size (default: the first array's)",
             [&](const auto& word) { request.grid = parse_size(word); });
  add_option(app, "--output-type", "TYPE", names_of(kOutputTypes), [&](const auto& word) {
    request.output_type = choose(kOutputTypes, word, "--output-type");
  });
  add_option(
      app, "--precision", "TYPE", "What numbers are: " + names_of(kPrecisions),
      [&](const auto& word) { request.precision = choose(kPrecisions, word, "--precision"); });
  add_option(app, "--const", "NAME=VALUE", "Sets this.constants.NAME, or in Python a global",
             [&](const auto& word) { request.constants.push_back(assignment_of(word)); })
      ->take_all();
  add_option(app, "--device", "NAME", "One that `cellwise devices` lists (default: auto)",
             [&](const auto& word) { request.device = word; });
  add_option(app, "--math", names_of(kMathModes), "Round every step as written, or cut corners",
             [&](const auto& word) { options.math = choose(kMathModes, word, "--math"); });
  add_option(app, "--boundary", "[NAME=]RULE", "Reads out of range: " + names_of(kBoundaries),
             [&](const auto& word) { request.boundaries.push_back(rule_of(word)); })
      ->take_all();
  add_option(app, "--accumulator", "NAME[=JOIN]",
             "An array that cells contribute to: " + names_of(kJoins),
             [&](const auto& word) { request.accumulators.push_back(accumulator_of(word)); })
      ->take_all();
  add_option(app, "--slice", "NAME[=AXES]",
             "An array of which each cell writes a slice (default: a row)",
             [&](const auto& word) { request.slices.push_back(slice_of(word)); })
      ->take_all();
  app.add_flag_callback(
      "--planar", [&] { request.planar = true; }, "A returned array is the result's first axis");
  app.add_flag_callback(
      "--checked", [&] { options.checked = true; }, "Make a read out of range an error");
  add_option(app, "--seed", "N", "For Math.random and random: values",
             [&](const auto& word) { options.seed = seed_of(word); });
  CLI::Option* schedule =
      add_option(app, "--schedule", "TEXT", "Force a schedule, as `show --as schedule` prints it",
                 [&](const auto& word) { options.schedule = word; });
  app.add_flag_callback(
         "--tune", [&] { options.tune = true; }, "Time a few schedules, and keep the best")
      ->option_text(" ")
      ->excludes(schedule);
}

void add_verbs(CLI::App& app, Request& request) {
  using enum Request::Verb;
  const auto add_json_flag = [&](CLI::App& verb) {
    verb.add_flag_callback("--json", [&] { request.json = true; }, "Print JSON");
  };

  add_json_flag(add_verb(app, request, Devices, "devices", "List the devices"));

  CLI::App& run = add_verb(app, request, Run, "run", "Run a kernel, and print or save its result");
  add_kernel_options(run, request);
  add_option(run, "-o,--output", "FILE", "Write a .npy, .png or .jpg file, once for each output",
             [&](const auto& word) { request.output_files.push_back(word); })
      ->take_all();
  add_option(
      run, "--png-depth", names_of(kPngDepths), "Bits a channel (default: as needed)",
      [&](const auto& word) { request.png_depth = choose(kPngDepths, word, "--png-depth"); });

  CLI::App& bench = add_verb(app, request, Bench, "bench", "Time a kernel");
  add_kernel_options(bench, request);
  add_json_flag(bench);

  CLI::App& show = add_verb(app, request, Show, "show", "Print what a kernel is compiled to");
  add_kernel_options(show, request);
  add_option(show, "--as", "FORM", names_of(kForms), [&](const auto& word) {
    request.form = choose(kForms, word, "--as");
  })->required();
  add_option(show, "--after", "PASS", "With --as ir: after one that `cellwise-opt --list` names",
             [&](const auto& word) { request.after_pass = word; });

  CLI::App& ship = add_verb(app, request, Export, "export", "Compile a kernel ahead of time");
  add_kernel_options(ship, request);
  add_option(ship, "-o,--output", "FILE", "A .mjs module, a .html page, or a .cwk file for C++",
             [&](const auto& word) { request.output_files = {word}; })
      ->required();
  ship.add_option("--for", request.web.devices, "A page's devices (default: webgpu,gles30,cpu)")
      ->option_text("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"webgpu", "gles30", "gles20", "cpu"}));
  ship.add_flag_callback(
      "--fixed-sizes", [&] { request.web.fixed_sizes = true; },
      "Make a module for these sizes alone");
}

}  // namespace

std::optional<Request> parse_command_line(int argc, const char* const* argv) {
  Request request;
  CLI::App app("Runs the function for one output cell, for every cell, on a GPU or the CPU.",
               "cellwise");
  app.set_version_flag("--version", "cellwise " CELLWISE_VERSION);
  app.require_subcommand(0, 1);
  add_verbs(app, request);
  try {
    const std::vector<std::string> words = system::command_line(argc, argv);
    // CLI11 takes them in reverse, and without the program's name.
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty())
    throw UsageError("expected devices, run, bench, show or export");
  if (request.after_pass && request.form != Listing::Ir) throw UsageError("--after needs --as ir");
  return request;
}

}  // namespace cellwise::command
