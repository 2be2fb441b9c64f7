#include "case.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "support/files.hpp"

namespace cellwise::bench {
namespace {

// Arguments are listed in the kernel's order.
using Json = nlohmann::ordered_json;

/// Null where there are none.
Json sizes_at(const Json& description, Scale scale) {
  if (scale == Scale::Small && description.contains("small")) return description.at("small");
  return description.value(scale == Scale::Gpu ? "gpu" : "cpu", Json());
}

void set_sizes(Case& subject, const Json& sizes) {
  subject.size = {sizes.at("size").get<std::vector<int>>()};
  subject.arguments.clear();
  for (const Json& size : sizes.at("args"))
    subject.arguments.push_back({size.get<std::vector<int>>()});
  subject.constants = sizes.value("constants", std::map<std::string, int>());
}

Case describe(const std::string& folder, const std::string& set, const std::string& name,
              const Json& description, Scale scale) {
  const auto file = [&](const std::string& leaf) {
    return fmt::format("{}/{}/{}", folder, set, leaf);
  };
  Case subject{.name = name,
               .set = set,
               .base = name,
               .kernel_file = file(name + ".js"),
               .formula = name,
               .repeat = description.value("repeat", 0)};
  const Json sizes = sizes_at(description, scale);
  set_sizes(subject, sizes);

  std::map<std::string, std::size_t> numbers;
  std::size_t next = 0;
  for (const auto& argument : sizes.at("args").items()) numbers[argument.key()] = next++;
  const Json indices = description.value("indices", Json::object());
  for (const auto& [argument, pattern] : indices.items()) {
    subject.indices[numbers.at(argument)] = pattern;
  }
  for (const Json& step : description.value("steps", Json::array())) {
    subject.steps.push_back({.kernel_file = file(step.at("kernel"))});
    for (const Json& argument : step.at("args")) {
      subject.steps.back().arguments.push_back(numbers.at(argument));
    }
    numbers[step.at("result")] = next++;
  }
  return subject;
}

Case vary(Case subject, const std::string& folder, const std::string& suffix, const Json& changes,
          Scale scale) {
  subject.name += "-" + suffix;
  if (changes.contains("kernel")) {
    subject.kernel_file = folder + "/variants/" + changes.at("kernel").get<std::string>();
  }
  if (const Json sizes = sizes_at(changes, scale); !sizes.is_null()) set_sizes(subject, sizes);
  subject.formula = changes.value("formula", subject.formula);
  subject.lambda = changes.value("lambda", false);
  subject.flat = changes.value("flat", false);
  if (subject.flat) {
    subject.constants.insert({{"width", subject.size.width()}, {"height", subject.size.height()}});
  }
  return subject;
}

}  // namespace

std::size_t Size::count() const {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
}

std::vector<Case> load_cases(const std::string& folder, Scale scale) {
  const auto read = [&](const char* name) {
    return Json::parse(tools::read_file(fmt::format("{0}/{1}/{1}.json", folder, name)));
  };
  const Json variants = read("variants");

  std::vector<Case> cases;
  for (const char* set : kSets) {
    const Json descriptions = read(set);
    for (const auto& [name, description] : descriptions.items()) {
      const Case base = describe(folder, set, name, description, scale);
      cases.push_back(base);
      if (!variants.contains(name)) continue;
      for (const auto& [suffix, changes] : variants.at(name).items()) {
        cases.push_back(vary(base, folder, suffix, changes, scale));
      }
    }
  }
  return cases;
}

}  // namespace cellwise::bench
