#pragma once

// A desktop's watchdog resets a GPU that spends a few seconds on one submission. So each launch
// gets an estimate of its time. Short ones share a submission, and a long one is cut into pieces.

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "backends/backend.hpp"
#include "passes/analysis/workload.hpp"

namespace cellwise::runtime {

class DeviceState;
struct Compiled;

/// Launches the code of one cell function, and learns how fast the device runs it.
class Pacer {
 public:
  /// What a submission should take: a tenth of the shortest usual watchdog.
  static constexpr double kSubmissionSeconds = 0.2;

  /// `cell` has no Numbers.
  Pacer(DeviceState& device, const ir::Function& cell);

  void launch(const Compiled& compiled, const backends::Launch& launch);

 private:
  class Job;

  /// Both are in seconds for each simple instruction.
  struct Speed {
    /// Of all cells together, on a GPU that has enough of them.
    double throughput = 0;
    /// Of one cell: however few there are, a piece takes this long.
    double latency = 0;
  };

  struct Measurement {
    Speed speed;
    /// Of the launch that was timed.
    double work = 0;
    std::chrono::steady_clock::time_point time;
  };

  void launch_part(backends::Executable& executable, const backends::Launch& launch);
  passes::Workload workload_of(std::span<const std::int32_t> uniforms);
  /// Nothing where it is time to measure.
  std::optional<Speed> known_speed(const Job& job);

  DeviceState& device_;
  ir::Function cell_;
  /// The uniforms on which the workload may depend.
  std::vector<int> slots_;

  std::mutex mutex_;
  /// By the orders of magnitude of those uniforms.
  std::unordered_map<std::uint64_t, passes::Workload> workloads_;
  std::optional<Measurement> measured_;
  /// What has been queued on a guess so far.
  double guessed_seconds_ = 0;
};

}  // namespace cellwise::runtime
