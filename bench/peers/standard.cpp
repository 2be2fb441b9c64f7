#include "standard.hpp"

#include <algorithm>
#include <numeric>

namespace cellwise::bench::standard {

float sum(std::span<const float> values) { return std::reduce(values.begin(), values.end()); }

int argmin(std::span<const float> values) {
  return static_cast<int>(std::min_element(values.begin(), values.end()) - values.begin());
}

void inclusive_scan(std::span<const float> values, std::span<float> sums) {
  std::inclusive_scan(values.begin(), values.end(), sums.begin());
}

void histogram(std::span<const float> values, std::span<int> counts) {
  std::fill(counts.begin(), counts.end(), 0);
  const auto bins = static_cast<int>(counts.size());
  for (const float value : values) {
    if (value < 0 || value > 1) continue;
    ++counts[std::min(static_cast<int>(value * static_cast<float>(bins)), bins - 1)];
  }
}

void compact(std::span<const float> values, std::span<float> kept) {
  std::copy_if(values.begin(), values.end(), kept.begin(), [](float x) { return x > 0.5F; });
}

void stable_sort(std::span<Entry> entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.key < b.key; });
}

}  // namespace cellwise::bench::standard
