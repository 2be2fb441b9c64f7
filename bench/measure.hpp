#pragma once

#include <cellwise/kernel.hpp>
#include <optional>

#include "inputs.hpp"
#include "peers.hpp"

namespace cellwise::bench {

/// One case on one device.
struct Row {
  std::string name;
  bool variant = false;
  double compile_ms = 0;
  double latency_ms = 0;
  /// Zero where the kernel was not timed.
  double median_ms = 0;
  /// Rounds of the innermost loop in a millisecond.
  double throughput = 0;
  std::vector<PeerAnswer> peers;
  /// A peer's time over ours; for a variant, its throughput over its base's.
  std::optional<double> ratio;
  /// Wrong results, ours or a peer's, and errors.
  std::vector<std::string> failures;
};

struct Table {
  DeviceInfo device;
  bool timed = false;
  bool checked = false;
  std::vector<Row> rows;

  /// Of the workloads' ratios; nothing unless all of them have one.
  std::optional<double> geometric_mean() const;
};

/// What all the rows of a table share.
struct Setup {
  Device device;
  Options options;
  const Inputs& inputs;
  std::vector<PeerAnswer> answers;
};

/// Adds a row to the table, which must already hold a variant's base.
void measure(Table& table, const Case& subject, const Setup& setup);

}  // namespace cellwise::bench
