#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>

#include "report.hpp"
#include "support/files.hpp"
#include "support/kernel_timing.hpp"
#include "support/scratch_folder.hpp"

namespace cellwise::bench {
namespace {

void declare_options(CLI::App& app, Settings& settings) {
  app.add_option("names", settings.names,
                 "Sets (workloads, everyday, assorted, pipelines), cases, variants, or `all` "
                 "(default: workloads everyday)");
  app.add_option("-d,--device", settings.devices, "Devices, with commas between (default: auto)")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--variants", settings.variants, "Run each workload's variants too");
  app.add_flag("--small", settings.small, "Take small sizes, where a case has them");
  app.add_flag("--quick", settings.quick, "Time few calls");
  app.add_option("--limit", settings.limit_seconds,
                 "Seconds after which a case, or a peer's, is stopped (default: 60)")
      ->check(CLI::PositiveNumber);
  CLI::Option* peers = app.add_option("--peers", settings.peers, "Only these, with commas between")
                           ->delimiter(',')
                           ->allow_extra_args(false)
                           ->transform(CLI::IsMember(kPeerNames, CLI::ignore_case));
  app.add_flag("--no-peers", settings.no_peers, "Time Cellwise alone")->excludes(peers);
  CLI::Option* no_check = app.add_flag("--no-check", settings.no_check, "Do not check the results");
  app.add_flag("--no-timing", settings.no_timing, "Only run each kernel once, and check it")
      ->excludes(no_check);
  CLI::Option* schedule =
      app.add_option("--schedule", settings.options.schedule, "Force this schedule");
  CLI::Option* tune =
      app.add_flag("--tune", settings.options.tune, "Let the tuner choose the schedule");
  app.add_flag("--against-tuner", settings.against_tuner,
               "Time the tuner's schedule beside the cost model's")
      ->excludes(schedule, tune);
  app.add_option("--json", settings.json_file, "Write the results to this file too");
  app.add_option("--chart", settings.chart_file, "Write an SVG chart of the ratios to this file");
  app.add_option("--folder", settings.folder, "The checkout's bench folder (default: ./bench)");
  app.add_option("--python", settings.python, "The peers' Python (default: python3)")
      ->envname("CELLWISE_PEER_PYTHON");
}

/// A variant brings its base along, to be compared with.
std::vector<Case> choose_cases(const Settings& settings, Scale scale) {
  const std::vector<Case> all = load_cases(settings.folder, scale);
  std::set<std::string> names(settings.names.begin(), settings.names.end());
  if (names.empty()) names = {"workloads", "everyday"};
  for (const std::string& name : settings.names) {
    if (const auto found = std::ranges::find(all, name, &Case::name); found != all.end()) {
      names.insert(found->base);
    } else if (name == "all") {
      names.insert(kSets.begin(), kSets.end());
    } else if (std::ranges::find(all, name, &Case::set) == all.end()) {
      throw std::runtime_error("there is no set or case named " + name);
    }
  }

  std::vector<Case> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Case& subject) {
    const bool implied = names.contains(subject.set) || names.contains(subject.base);
    return names.contains(subject.name) ||
           (implied && (settings.variants || !subject.is_variant()));
  });
  return chosen;
}

class Benchmark {
 public:
  explicit Benchmark(const Settings& settings) : settings_(settings) {}

  void run_on(const DeviceInfo& device) {
    const Material& material = material_for(device);
    const PeerResults& results = peer_results_for(device, material);
    print_device(device, results);
    const std::size_t earlier_tables = tables_.size();
    measure(device.name, material, settings_, [&](const Case& subject, Row row) {
      if (tables_.size() == earlier_tables || tables_.back().set != subject.set) {
        if (tables_.size() > earlier_tables) print_summary(tables_.back());
        tables_.push_back({.device = device,
                           .set = subject.set,
                           .checked = !settings_.no_check,
                           .peers = columns_for(subject, material, results)});
        print_heading(tables_.back());
      }
      Table& table = tables_.back();
      table.add(std::move(row), subject, results);
      print_last_row(table);
      failed_ |= !table.rows.back().failures.empty();
      // A run that is cut short leaves what it has measured.
      if (!settings_.json_file.empty()) tools::write_file(settings_.json_file, to_json(tables_));
    });
    print_summary(tables_.back());
  }

  /// Returns the exit status.
  int finish() const {
    if (!settings_.chart_file.empty()) tools::write_file(settings_.chart_file, to_svg(tables_));
    return failed_ ? 1 : 0;
  }

 private:
  const Material& material_for(const DeviceInfo& device) {
    const Scale full = tools::is_gpu(device) ? Scale::Gpu : Scale::Cpu;
    const Scale scale = settings_.small ? Scale::Small : full;
    return materials_.try_emplace(scale, choose_cases(settings_, scale), !settings_.no_check)
        .first->second;
  }

  /// Peers run once for all the devices that they serve.
  const PeerResults& peer_results_for(const DeviceInfo& device, const Material& material) {
    static const PeerResults none;
    const bool gpu = tools::is_gpu(device);
    if (settings_.no_peers || settings_.no_timing || (gpu && !tools::is_nvidia(device)))
      return none;
    const auto [entry, is_new] = peer_results_.try_emplace(gpu);
    if (is_new) {
      for (const Peer& peer : peers_for(gpu, settings_)) {
        ask(peer, material, settings_, entry->second);
      }
    }
    return entry->second;
  }

  /// Of the table that starts with this case.
  std::vector<std::string> columns_for(const Case& first, const Material& material,
                                       const PeerResults& results) const {
    if (settings_.no_timing) return {};
    std::set<std::string> answered;
    for (const Case& subject : material.cases) {
      if (subject.set != first.set || !results.answers.contains(subject.name)) continue;
      for (const PeerAnswer& answer : results.answers.at(subject.name))
        answered.insert(answer.peer);
    }
    std::vector<std::string> columns;
    if (first.is_pipeline()) columns.emplace_back(kSeparate);
    std::ranges::copy_if(kPeerNames, std::back_inserter(columns),
                         [&](const std::string& peer) { return answered.contains(peer); });
    if (settings_.against_tuner && !first.is_pipeline()) columns.emplace_back(kTuned);
    return columns;
  }

  const Settings& settings_;
  std::map<Scale, Material> materials_;
  /// By whether they ran on a GPU.
  std::map<bool, PeerResults> peer_results_;
  std::vector<Table> tables_;
  bool failed_ = false;
};

int run(int argc, char** argv) {
  CLI::App app("Times Cellwise's kernels beside their peers, and checks every result.");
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
  std::vector<DeviceInfo> devices;
  devices.reserve(settings.devices.size());
  for (const std::string& name : settings.devices) devices.push_back(look_up(name));

  Benchmark benchmark(settings);
  for (const DeviceInfo& device : devices) benchmark.run_on(device);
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
