#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "report.hpp"
#include "support/files.hpp"
#include "support/kernel_timing.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::bench {
namespace {

struct Settings {
  std::vector<std::string> workloads;
  std::vector<std::string> devices = {"auto"};
  std::string folder = "bench";
  std::string python = "python3";
  std::string json_file;
  std::string chart_file;
  bool variants = false;
  bool no_peers = false;
  bool no_check = false;
  bool no_timing = false;
  Options options;
};

void declare_options(CLI::App& app, Settings& settings) {
  app.add_option("workloads", settings.workloads, "Workloads or variants to run (default: all)");
  app.add_option("-d,--device", settings.devices, "Devices, with commas between (default: auto)")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--variants", settings.variants, "Run each workload's variants too");
  app.add_flag("--no-peers", settings.no_peers, "Time Cellwise alone");
  CLI::Option* no_check = app.add_flag("--no-check", settings.no_check, "Do not check the results");
  app.add_flag("--no-timing", settings.no_timing, "Only run each kernel once, and check it")
      ->excludes(no_check);
  app.add_option("--schedule", settings.options.schedule, "Force this schedule");
  app.add_flag("--tune", settings.options.tune, "Let the tuner choose the schedule");
  app.add_option("--json", settings.json_file, "Write the results to this file too");
  app.add_option("--chart", settings.chart_file, "Write an SVG chart of the ratios to this file");
  app.add_option("--folder", settings.folder, "The checkout's bench folder (default: ./bench)");
  app.add_option("--python", settings.python, "A Python with CuPy and PyTorch (default: python3)");
}

/// A variant brings its base along, to be compared with.
std::vector<Case> choose_cases(const Settings& settings, Scale scale) {
  const std::vector<Case> all = load_cases(settings.folder, scale);
  std::vector<std::string> names = settings.workloads;
  for (const std::string& name : settings.workloads) {
    const auto found = std::ranges::find(all, name, &Case::name);
    if (found == all.end()) throw std::runtime_error("there is no workload named " + name);
    names.push_back(found->base);
  }
  const auto named = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };

  std::vector<Case> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Case& subject) {
    const bool implied = names.empty() || named(subject.base);
    return named(subject.name) || (implied && (settings.variants || !subject.is_variant()));
  });
  return chosen;
}

class Benchmark {
 public:
  explicit Benchmark(const Settings& settings) : settings_(settings) {}

  void run_on(const Device& device) {
    const DeviceInfo& info = device.info();
    const Scale scale = tools::is_gpu(info) ? Scale::Gpu : Scale::Cpu;
    const std::vector<Case> cases = choose_cases(settings_, scale);
    const Inputs& inputs = inputs_.try_emplace(scale, cases).first->second;
    const Setup setup{device, settings_.options, inputs, answers_for(info, scale, cases)};

    print_heading(info, setup.answers);
    Table& table = tables_.emplace_back(
        Table{.device = info, .timed = !settings_.no_timing, .checked = !settings_.no_check});
    for (const Case& subject : cases) {
      measure(table, subject, setup);
      print_row(table.rows.back());
      failed_ |= !table.rows.back().failures.empty();
    }
    print_summary(table);
  }

  /// Returns the exit status.
  int finish() const {
    if (!settings_.json_file.empty()) tools::write_file(settings_.json_file, to_json(tables_));
    if (!settings_.chart_file.empty()) tools::write_file(settings_.chart_file, to_svg(tables_));
    return failed_ ? 1 : 0;
  }

 private:
  /// Peers run once for all the devices that they serve.
  std::vector<PeerAnswer> answers_for(const DeviceInfo& device, Scale scale,
                                      const std::vector<Case>& cases) {
    if (settings_.no_peers || settings_.no_timing) return {};
    if (scale == Scale::Gpu && !tools::is_nvidia(device)) return {};
    if (answers_.contains(scale)) return answers_[scale];

    std::vector<PeerAnswer>& answers = answers_[scale];
    fmt::print(stderr, "Timing the peers...\n");
    try {
      for (const Peer& peer :
           scale == Scale::Cpu ? cpu_peers() : nvidia_peers(settings_.folder, settings_.python)) {
        ask(peer, cases, answers);
      }
    } catch (const std::exception& error) {
      fmt::print(stderr, "A peer FAILED (--no-peers leaves them out): {}\n", error.what());
      failed_ = true;
    }
    return answers;
  }

  const Settings& settings_;
  std::map<Scale, Inputs> inputs_;
  std::map<Scale, std::vector<PeerAnswer>> answers_;
  std::vector<Table> tables_;
  bool failed_ = false;
};

int run(int argc, char** argv) {
  CLI::App app("Times Cellwise's workloads beside their peers, and checks every result.");
  Settings settings;
  declare_options(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  // Earlier runs must leave neither compiled code nor tuned schedules to this one.
  const tools::ScratchFolder cache;
  setenv("CELLWISE_CACHE_DIR", cache.path().c_str(), 1);

  // A device that is missing should show before any time is spent.
  std::vector<Device> devices;
  devices.reserve(settings.devices.size());
  for (const std::string& name : settings.devices) devices.push_back(Device::open(name));

  Benchmark benchmark(settings);
  for (const Device& device : devices) benchmark.run_on(device);
  return benchmark.finish();
}

}  // namespace
}  // namespace cellwise::bench

int main(int argc, char** argv) {
  try {
    return cellwise::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cellwise-bench: %s\n", error.what());
    return 1;
  }
}
