#include "report.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <nlohmann/json.hpp>
#include <set>

namespace cellwise::bench {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json json_of(const Row& row) {
  Json peers = Json::array();
  for (const PeerAnswer& answer : row.peers) {
    peers.push_back(
        {{"name", answer.peer}, {"detail", answer.detail}, {"median_ms", answer.median_ms}});
  }
  return {{"name", row.name},
          {"variant", row.variant},
          {"compile_ms", row.compile_ms},
          {"latency_ms", row.latency_ms},
          {"median_ms", row.median_ms},
          {"ratio", or_null(row.ratio)},
          {"peers", peers},
          {"failures", row.failures}};
}

}  // namespace

void print_heading(const DeviceInfo& device, const std::vector<PeerAnswer>& answers) {
  fmt::print("\n{}: {}\n", device.name, device.model);
  std::set<std::string> described;
  for (const PeerAnswer& answer : answers) {
    const std::string line = answer.peer + ": " + answer.detail;
    if (described.insert(line).second) fmt::print("{}\n", line);
  }
  fmt::print("\n{:<24}{:>11}{:>11}{:>8}   {}\n", "workload", "compile_ms", "median_ms", "ratio",
             answers.empty() ? "" : "peers' median_ms (ratio)");
}

void print_row(const Row& row) {
  fmt::print("{:<24}", row.variant ? "  " + row.name : row.name);
  if (row.median_ms > 0) {
    fmt::print("{:>11.0f}{:>11.3f}{:>8}", row.compile_ms, row.median_ms,
               row.ratio ? fmt::format("{:.2f}", *row.ratio) : "-");
    if (row.variant) fmt::print("   of the base's throughput");
    for (const PeerAnswer& answer : row.peers) {
      fmt::print("   {} {:.3f} ({:.2f})", answer.peer, answer.median_ms,
                 answer.median_ms / row.median_ms);
    }
  }
  fmt::print("\n");
  for (const std::string& failure : row.failures) fmt::print("    FAILED: {}\n", failure);
  std::fflush(stdout);
}

void print_summary(const Table& table) {
  if (const auto mean = table.geometric_mean()) {
    fmt::print("{:<46}{:>8.2f}\n", "geometric mean", *mean);
  }
  const auto failed = std::ranges::count_if(table.rows, [](const Row& row) {  //
    return !row.failures.empty();
  });
  if (failed > 0) {
    fmt::print("{} of {} FAILED.\n", failed, table.rows.size());
  } else {
    fmt::print("{}\n", table.checked ? "Every result is right." : "No result was checked.");
  }
}

std::string to_json(const std::vector<Table>& tables) {
  Json devices = Json::array();
  for (const Table& table : tables) {
    Json rows = Json::array();
    for (const Row& row : table.rows) rows.push_back(json_of(row));
    devices.push_back({{"device", table.device.name},
                       {"model", table.device.model},
                       {"checked", table.checked},
                       {"geometric_mean", or_null(table.geometric_mean())},
                       {"workloads", rows}});
  }
  return devices.dump(2) + "\n";
}

}  // namespace cellwise::bench
