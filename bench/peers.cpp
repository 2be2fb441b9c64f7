#include "peers.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "check.hpp"
#include "inputs.hpp"
#include "support/process.hpp"

namespace cellwise::bench {
namespace {

using nlohmann::json;

json job_for(const Case& subject) {
  json arguments = json::array();
  for (const Size& size : subject.arguments) {
    arguments.push_back(
        {{"key", key_of(arguments.size())}, {"count", size.count()}, {"size", size.extents}});
  }
  return {{"workload", subject.name},       {"size", {subject.size.width(), subject.size.height()}},
          {"count", output_count(subject)}, {"constants", subject.constants},
          {"sample", sample_of(subject)},   {"arguments", arguments}};
}

}  // namespace

std::vector<Peer> cpu_peers() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return {{.command = {folder / "cellwise-peer-loops"}},
          {.command = {folder / "cellwise-peer-openblas"}, .sets_ratio = false}};
}

std::vector<Peer> nvidia_peers(const std::string& folder, const std::string& python) {
  return {{.command = {python, folder + "/peers/nvidia.py"}}};
}

std::vector<PeerAnswer> ask(const Peer& peer, const std::vector<Case>& cases) {
  json jobs = json::array();
  for (const Case& subject : cases) {
    if (!subject.is_variant()) jobs.push_back(job_for(subject));
  }
  const tools::Finished process = tools::run_process(peer.command, jobs.dump());
  if (process.status != 0) {
    throw std::runtime_error(peer.command.back() + " failed:\n" + process.errors);
  }

  std::vector<PeerAnswer> answers;
  for (const json& answer : json::parse(process.output)) {
    answers.push_back({.workload = answer.at("workload"),
                       .peer = answer.at("peer"),
                       .detail = answer.at("detail"),
                       .sets_ratio = peer.sets_ratio,
                       .median_ms = answer.at("median_ms"),
                       .values = answer.at("values").get<std::vector<float>>()});
  }
  return answers;
}

}  // namespace cellwise::bench
