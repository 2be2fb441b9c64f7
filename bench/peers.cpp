#include "peers.hpp"

#include <algorithm>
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

void keep_faster(std::vector<PeerAnswer>& answers, PeerAnswer answer) {
  const auto earlier = std::ranges::find_if(answers, [&](const PeerAnswer& other) {
    return other.workload == answer.workload && other.peer == answer.peer;
  });
  if (earlier == answers.end()) {
    answers.push_back(std::move(answer));
  } else if (answer.median_ms < earlier->median_ms) {
    *earlier = std::move(answer);
  }
}

}  // namespace

std::vector<Peer> cpu_peers() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::string openblas = folder / "cellwise-peer-openblas";
  std::vector<Peer> peers = {{.command = {folder / "cellwise-peer-loops"}},
                             {.command = {openblas}, .sets_ratio = false}};
  // Forced kernels may suit this CPU better or worse than those that OpenBLAS would choose.
  if (std::getenv("OPENBLAS_CORETYPE") != nullptr) {
    peers.push_back(
        {.command = {"env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE", openblas},
         .sets_ratio = false});
  }
  return peers;
}

std::vector<Peer> nvidia_peers(const std::string& folder, const std::string& python) {
  return {{.command = {python, folder + "/peers/nvidia.py"}}};
}

void ask(const Peer& peer, const std::vector<Case>& cases, std::vector<PeerAnswer>& answers) {
  json jobs = json::array();
  for (const Case& subject : cases) {
    if (!subject.is_variant()) jobs.push_back(job_for(subject));
  }
  const tools::Finished process = tools::run_process(peer.command, jobs.dump());
  if (process.status != 0) {
    throw std::runtime_error(peer.command.back() + " failed:\n" + process.errors);
  }

  for (const json& answer : json::parse(process.output)) {
    keep_faster(answers, {.workload = answer.at("workload"),
                          .peer = answer.at("peer"),
                          .detail = answer.at("detail"),
                          .sets_ratio = peer.sets_ratio,
                          .median_ms = answer.at("median_ms"),
                          .values = answer.at("values").get<std::vector<float>>()});
  }
}

}  // namespace cellwise::bench
