#pragma once

// How the command, the benchmark and its peers take times. bench/peers/protocol.py does the same.

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace cellwise::tools {

inline double milliseconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// Repeats `work` 3 to `most` times, stopping early once `budget_ms` is spent.
inline double median_milliseconds(const std::function<void()>& work, std::size_t most,
                                  double budget_ms) {
  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || (times.size() < most && spent < budget_ms);) {
    spent += times.emplace_back(milliseconds(work));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

struct Timing {
  /// One call, waited for.
  double latency_ms = 0;
  /// One call in a queue with a single wait at its end.
  double median_ms = 0;
};

/// A GPU that has been idle needs work for a while before it reaches its full speed.
constexpr double kGpuWarmUpMs = 1000;

/// Queues hold 20 calls, or fewer where that would take more than half a second.
inline Timing time_calls(const std::function<void()>& call, const std::function<void()>& wait,
                         double warm_up_ms = 0) {
  const auto queue_of = [&](int calls) {
    return [&, calls] {
      for (int i = 0; i < calls; ++i) call();
      wait();
    };
  };
  // The queues grow, so that neither slow calls overrun the time nor quick ones leave gaps.
  for (int calls = 1; warm_up_ms > 0; calls = std::min(2 * calls, 20)) {
    warm_up_ms -= milliseconds(queue_of(calls));
  }
  const double latency_ms = median_milliseconds(queue_of(1), 21, 100);
  const int calls = static_cast<int>(std::clamp(500 / latency_ms, 1.0, 20.0));
  return {latency_ms, median_milliseconds(queue_of(calls), 9, 600) / calls};
}

}  // namespace cellwise::tools
