#pragma once

#include <algorithm>
#include <thread>
#include <vector>

namespace cellwise::bench {

inline std::size_t thread_count() { return std::max(std::thread::hardware_concurrency(), 1U); }

/// Calls `work(share, begin, end)` on each core, for equal shares of the indices below `count`.
inline void share_out(std::size_t count, const auto& work) {
  const std::size_t shares = thread_count();
  std::vector<std::jthread> threads(shares);
  for (std::size_t i = 0; i < shares; ++i) {
    threads[i] = std::jthread([&, i] { work(i, count * i / shares, count * (i + 1) / shares); });
  }
}

}  // namespace cellwise::bench
