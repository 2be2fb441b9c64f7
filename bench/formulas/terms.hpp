#pragma once

// What the formulas of all sets are built from.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "formulas.hpp"

namespace cellwise::bench {

using Formulas = std::map<std::string, Formula>;

Formulas workload_formulas();
Formulas everyday_formulas();
Formulas assorted_formulas();
Formulas pipeline_formulas();

/// For `Formula::along`.
constexpr std::size_t kAlongX = 0, kAlongY = 1, kAlongZ = 2;

/// For `Formula::peer_slack`. Libraries convolve through Winograd's or Fourier's transform, and
/// attend on matrix units whose sums round toward zero.
constexpr double kLayerSlack = 0.02, kFilterSlack = 1e-3, kAttentionSlack = 1e-3;

inline Expected exactly(double value) { return {value, 0}; }

/// For a few operations on numbers of about this magnitude.
inline Expected about(double value, double magnitude) {
  return {value, 4 * FLT_EPSILON * magnitude};
}

/// Rounding errors grow as the root of the count. A term left out is still noticed.
Expected sum_of(int count, const auto& term) {
  double sum = 0;
  double magnitude = 0;
  for (int i = 0; i < count; ++i) {
    const double value = term(i);
    sum += value;
    magnitude += std::abs(value);
  }
  return {sum, (4 + 1.5 * std::sqrt(count)) * FLT_EPSILON * magnitude};
}

Expected greatest_of(int count, const auto& term) {
  double greatest = term(0);
  for (int i = 1; i < count; ++i) greatest = std::max(greatest, term(i));
  return about(greatest, std::abs(greatest));
}

/// For a few dozen operations on numbers of about this magnitude, some of which are sums of
/// `count` terms.
inline Expected roughly(double value, double magnitude, int count = 0) {
  return {value, (32 + 3 * std::sqrt(count)) * FLT_EPSILON * magnitude};
}

inline double mean_of(int count, const auto& term) { return sum_of(count, term).value / count; }

/// How many deviations `value` is from the mean of the terms, with `floor` added to their variance.
Expected standard_score(double value, int count, double floor, const auto& term) {
  const double mean = mean_of(count, term);
  const double variance = mean_of(count, [&](int i) { return term(i) * term(i); }) - mean * mean;
  const double deviation = std::sqrt(variance + floor);
  // The variance may be a difference of means, which are larger than it.
  return roughly((value - mean) / deviation, 2 / deviation, count);
}

/// One cell of attention, in which the query sees the first `count` keys of its plane.
inline Expected attend(const Query& q, int count) {
  double total = 0;
  double sum = 0;
  for (int j = 0; j < count; ++j) {
    double score = 0;
    for (int k = 0; k < q.width; ++k) score += q.a(q.z, q.y, k) * q.b(q.z, j, k);
    const double weight = std::exp(score / std::sqrt(q.width));
    total += weight;
    sum += weight * q.c(q.z, j, q.x);
  }
  return roughly(sum / total, 1, count);
}

/// One cell of a layer with 3 x 3 filters and a padding of one.
inline Expected convolve_layer(const Query& q, int stride) {
  return sum_of(9 * q.a.depth, [&](int i) {
    return q.a.padded(i / 9, stride * q.y + i % 9 / 3 - 1, stride * q.x + i % 3 - 1) *
           q.b(9 * q.a.depth * q.z + i);
  });
}

/// How much of a settled lattice gas with the velocity (u, v) moves in the direction (x, y).
inline double equilibrium(double density, double u, double v, int x, int y) {
  const double share = (x == 0 ? 4 : 1) * (y == 0 ? 4 : 1) / 36.0;
  const double along = x * u + y * v;
  return share * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
}

}  // namespace cellwise::bench
