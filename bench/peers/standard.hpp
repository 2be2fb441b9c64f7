#pragma once

// The standard library's sequential algorithms, built with -O3 -march=native.

#include <span>

namespace cellwise::bench::standard {

struct Entry {
  float key;
  int value;
};

float sum(std::span<const float> values);
int argmin(std::span<const float> values);
void inclusive_scan(std::span<const float> values, std::span<float> sums);
/// Of numbers from 0 to 1. The library has none, so this is the plain loop.
void histogram(std::span<const float> values, std::span<int> counts);
/// Keeps those above a half.
void compact(std::span<const float> values, std::span<float> kept);
void stable_sort(std::span<Entry> entries);

}  // namespace cellwise::bench::standard
