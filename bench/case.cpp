#include "case.hpp"

#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace cellwise::bench {
namespace {

// Arguments are listed in the kernel's order.
using Json = nlohmann::ordered_json;

void set_sizes(Case& subject, const Json& sizes) {
  subject.size = {sizes.at("size").get<std::vector<int>>()};
  subject.arguments.clear();
  for (const Json& size : sizes.at("args"))
    subject.arguments.push_back({size.get<std::vector<int>>()});
  subject.constants = sizes.value("constants", std::map<std::string, int>());
}

Case vary(Case subject, const std::string& folder, const std::string& suffix, const Json& changes,
          const char* scale) {
  subject.name += "-" + suffix;
  if (changes.contains("kernel")) {
    subject.kernel_file = folder + "/variants/" + changes.at("kernel").get<std::string>();
  }
  if (changes.contains(scale)) set_sizes(subject, changes.at(scale));
  subject.formula = changes.value("formula", subject.formula);
  subject.lambda = changes.value("lambda", false);
  subject.flat = changes.value("flat", false);
  if (subject.flat) {
    subject.constants.insert({{"width", subject.size.width()}, {"height", subject.size.height()}});
  }
  return subject;
}

}  // namespace

std::vector<Case> load_cases(const std::string& folder, Scale scale) {
  const char* scale_name = scale == Scale::Cpu ? "cpu" : "gpu";
  const Json workloads = Json::parse(tools::read_file(folder + "/workloads/workloads.json"));
  const Json variants = Json::parse(tools::read_file(folder + "/variants/variants.json"));

  std::vector<Case> cases;
  for (const auto& [name, scales] : workloads.items()) {
    Case workload{.name = name, .base = name, .kernel_file = folder, .formula = name};
    workload.kernel_file += "/workloads/" + name + ".js";
    set_sizes(workload, scales.at(scale_name));
    cases.push_back(workload);
    for (const auto& [suffix, changes] : variants.at(name).items()) {
      cases.push_back(vary(workload, folder, suffix, changes, scale_name));
    }
  }
  return cases;
}

}  // namespace cellwise::bench
