#pragma once

#include <optional>

#include "peers.hpp"

namespace cellwise::bench {

/// The names under which Cellwise is its own peer.
inline constexpr const char* kSeparate = "separate";
inline constexpr const char* kTuned = "tuned";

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

  /// Null if that peer has no time here.
  const PeerAnswer* answer_of(const std::string& peer) const;
};

/// Of the ratios of the rows that have one and are no variants.
struct Summary {
  int count = 0;
  double geometric_mean = 0;
  double least = 0;
  std::string least_name;
};

/// One set on one device.
struct Table {
  DeviceInfo device;
  std::string set;
  bool checked = false;
  /// The peers that have a column.
  std::vector<std::string> peers;
  std::vector<Row> rows;

  std::optional<Summary> summary() const;
  /// Of the ratios against one peer.
  std::optional<Summary> summary(const std::string& peer) const;
  /// It must already hold a variant's base. Gives the row its peers and its ratio.
  void add(Row row, const Case& subject, const PeerResults& results);
};

/// Opens the device in a child process. Throws if that fails.
DeviceInfo look_up(const std::string& device);

/// Runs each case in a child process, and passes on its row as soon as that is known.
void measure(const std::string& device, const Material& material, const Settings& settings,
             const std::function<void(const Case&, Row)>& receive);

}  // namespace cellwise::bench
