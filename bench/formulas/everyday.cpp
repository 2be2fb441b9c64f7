#include <array>

#include "formulas/terms.hpp"

namespace cellwise::bench {
namespace {

Expected softmax(const Query& q) {
  const double total = sum_of(q.width, [&](int k) { return std::exp(q.a(q.y, k)); }).value;
  const double value = std::exp(q.a(q.y, q.x)) / total;
  return roughly(value, value, q.width);
}

Expected standardise_columns(const Query& q) {
  return standard_score(q.a(q.y, q.x), q.height, 0, [&](int k) { return q.a(k, q.x); });
}

Expected running_total(const Query& q) {
  return sum_of(q.x + 1, [&](int k) { return q.a(q.y, k); });
}

Expected attention(const Query& q) { return attend(q, q.height); }

/// No sum is negative, since no input is.
Expected conv_layer(const Query& q) { return convolve_layer(q, 1); }

Expected triangular(const Query& q) {
  return sum_of(q.y + 1, [&](int k) { return q.a(q.y, k) * q.b(k, q.x); });
}

Expected sparse(const Query& q) {
  const int start = q.a.index(q.x);
  return sum_of(q.a.index(q.x + 1) - start,
                [&](int k) { return q.c(start + k) * q.d(q.b.index(start + k)); });
}

Expected median(const Query& q) {
  std::array<double, 9> window{};
  for (int i = 0; i < 9; ++i) window[i] = q.a.padded(0, q.y + i / 3 - 1, q.x + i % 3 - 1);
  std::ranges::nth_element(window, window.begin() + 4);
  return exactly(window[4]);
}

Expected fluid(const Query& q) {
  constexpr std::array kX = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  constexpr std::array kY = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const auto arriving = [&](int i) {
    return q.a(i, (q.y - kY[i] + q.height) % q.height, (q.x - kX[i] + q.width) % q.width);
  };
  const double mass = sum_of(9, arriving).value;
  const double u = sum_of(9, [&](int i) { return kX[i] * arriving(i); }).value / mass;
  const double v = sum_of(9, [&](int i) { return kY[i] * arriving(i); }).value / mass;
  return roughly(1.2 * equilibrium(mass, u, v, kX[q.z], kY[q.z]) - 0.2 * arriving(q.z), mass);
}

}  // namespace

Formulas everyday_formulas() {
  return {
      {"softmax", {softmax, 8, kAlongX}},
      {"standardise-columns", {standardise_columns, 4, kAlongY}},
      {"running-total", {running_total, 1, kAlongX}},
      {"attention",
       {.evaluate = attention, .rounds = 64, .along = kAlongY, .peer_slack = kAttentionSlack}},
      {"conv-layer",
       {.evaluate = conv_layer, .rounds = 30, .along = kAlongZ, .peer_slack = kLayerSlack}},
      {"triangular", {triangular, 1, kAlongX}},
      {"sparse", {sparse, 50}},
      {"median", {median, 100}},
      {"fluid", {fluid, 100}},
  };
}

}  // namespace cellwise::bench
