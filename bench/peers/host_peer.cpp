#include "peers/host_peer.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "support/random.hpp"
#include "support/timing.hpp"

namespace cellwise::bench {
namespace {

using nlohmann::json;

json measure(const HostKernel& kernel, const json& job) {
  const auto require_count = [&](StaticArray array, const json& description) {
    if (description.at("count") != array.size()) {
      throw std::runtime_error(kernel.workload + " was compiled for another size");
    }
  };
  require_count(kernel.out, job);
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const StaticArray array = kernel.arguments[i];
    const json& argument = job.at("arguments").at(i);
    require_count(array, argument);
    std::ranges::copy(tools::random_floats(argument.at("key"), array.size()), array.begin());
  }

  kernel.run();
  const tools::Timing timing = tools::time_calls(kernel.run, [] {});

  std::vector<float> values;
  for (const json& position : job.at("sample")) values.push_back(kernel.out[position]);
  return {{"workload", kernel.workload}, {"median_ms", timing.median_ms}, {"values", values}};
}

}  // namespace

int serve(const std::string& peer, const std::string& detail,
          const std::vector<HostKernel>& kernels) {
  try {
    json answers = json::array();
    for (const json& job : json::parse(std::cin)) {
      const std::string workload = job.at("workload");
      const auto kernel = std::ranges::find(kernels, workload, &HostKernel::workload);
      if (kernel == kernels.end()) continue;
      answers.push_back(measure(*kernel, job));
      answers.back().update({{"peer", peer}, {"detail", detail}});
    }
    std::cout << answers << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << peer << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace cellwise::bench
