#pragma once

// A peer is a program that reads a JSON array of jobs on standard input:
//
//   {"workload", "size": [width, height], "count", "constants", "sample": [position, ...],
//    "arguments": [{"key", "count", "size"}, ...]}
//
// It fills the arguments as support/random.hpp does, times the workloads that it knows as
// support/timing.hpp does, and prints an array of answers with its output's sampled numbers:
//
//   {"workload", "peer", "detail", "median_ms", "values": [number, ...]}

#include "case.hpp"

namespace cellwise::bench {

struct Peer {
  std::vector<std::string> command;
  /// A workload's ratio is against the fastest such peer. The others are shown beside it.
  bool sets_ratio = true;
};

struct PeerAnswer {
  std::string workload;
  std::string peer;
  std::string detail;
  bool sets_ratio = true;
  double median_ms = 0;
  std::vector<float> values;
};

/// Plain loops and OpenBLAS, whose programs lie beside this one.
std::vector<Peer> cpu_peers();
/// Plain CUDA and PyTorch.
std::vector<Peer> nvidia_peers(const std::string& folder, const std::string& python);

/// Runs the peer on the cases that are not variants. Of two answers under one name, the faster
/// stays.
void ask(const Peer& peer, const std::vector<Case>& cases, std::vector<PeerAnswer>& answers);

}  // namespace cellwise::bench
