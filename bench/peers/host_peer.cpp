#include "peers/host_peer.hpp"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "pace.hpp"

namespace cellwise::bench {
namespace {

using nlohmann::json;

json measure(const HostKernel& kernel, const json& job) {
  const auto require_count = [&](HostArray array, const json& description) {
    if (description.at("count") != array.size()) {
      throw std::runtime_error("it was compiled for another size");
    }
  };
  require_count(kernel.out, job);
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const HostArray array = kernel.arguments[i];
    const json& argument = job.at("arguments").at(i);
    require_count(array, argument);
    std::ifstream file(argument.at("file").get<std::string>(), std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(array.data()),
                   static_cast<std::streamsize>(array.size_bytes()))) {
      throw std::runtime_error("cannot read an argument");
    }
  }

  kernel.run();
  const tools::Timing timing = time_briefly(kernel.run, [] {}, job.at("quick"));

  std::vector<float> values;
  for (const json& position : job.at("sample")) values.push_back(kernel.out[position]);
  return {{"median_ms", timing.median_ms}, {"values", values}};
}

json answer_to(const json& job, const std::string& detail, const HostKernels& kernel_for) {
  try {
    HostJob wanted{.name = job.at("case"), .plain = job.at("plain")};
    for (const json& argument : job.at("arguments")) wanted.counts.push_back(argument.at("count"));
    wanted.counts.push_back(job.at("count"));
    const std::optional<HostKernel> kernel = kernel_for(wanted);
    if (!kernel) return json::object();
    json answer = measure(*kernel, job);
    answer["detail"] = detail;
    return answer;
  } catch (const std::exception& error) {
    return {{"failure", error.what()}};
  }
}

}  // namespace

int serve(const std::string& file, const std::string& detail, const HostKernels& kernel_for) {
  try {
    const json jobs = json::parse(std::ifstream(file));
    std::cout << std::unitbuf << '\n';
    for (const json& job : jobs) std::cout << answer_to(job, detail, kernel_for).dump() + '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << file << ": " << error.what() << '\n';
    return 1;
  }
}

int serve(const std::string& file, const std::string& detail,
          const std::vector<HostKernel>& kernels) {
  return serve(file, detail, [&](const HostJob& job) -> std::optional<HostKernel> {
    const auto kernel = std::ranges::find(kernels, job.name, &HostKernel::name);
    if (kernel == kernels.end()) return std::nullopt;
    return *kernel;
  });
}

}  // namespace cellwise::bench
