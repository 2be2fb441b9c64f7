#include <array>

#include "formulas/terms.hpp"

namespace cellwise::bench {
namespace {

Expected layer_norm(const Query& q) {
  const Expected score =
      standard_score(q.a(q.y, q.x), q.width, 1e-5, [&](int k) { return q.a(q.y, k); });
  return {score.value * q.b(q.x) + q.c(q.x), score.tolerance};
}

Expected rms_norm(const Query& q) {
  const double square = mean_of(q.width, [&](int k) { return std::pow(q.a(q.z, q.y, k), 2); });
  const double value = q.b(q.x) * q.a(q.z, q.y, q.x) / std::sqrt(square + 1e-6);
  return roughly(value, value, q.width);
}

Expected log_softmax(const Query& q) {
  const double total = sum_of(q.height, [&](int k) { return std::exp(q.a(k, q.x)); }).value;
  return roughly(q.a(q.y, q.x) - std::log(total), 2, q.height);
}

Expected batch_norm(const Query& q) {
  return standard_score(q.a(q.z, q.y, q.x), q.depth, 1e-5, [&](int k) { return q.a(k, q.y, q.x); });
}

Expected stretch_contrast(const Query& q) {
  const int count = q.width * q.height;
  const double brightest = greatest_of(count, [&](int i) { return q.a(q.z * count + i); }).value;
  const double darkest = -greatest_of(count, [&](int i) { return -q.a(q.z * count + i); }).value;
  return about((q.a(q.z, q.y, q.x) - darkest) / (brightest - darkest), 1);
}

Expected reward_to_go(const Query& q) {
  return sum_of(q.width - q.x, [&](int k) { return q.a(q.y, q.x + k); });
}

Expected drawdown(const Query& q) {
  return about(greatest_of(q.x + 1, [&](int k) { return q.a(q.y, k); }).value - q.a(q.y, q.x), 1);
}

/// A peer may take the cell's own layer away from a sum that holds it.
Expected optical_depth(const Query& q) {
  const Expected sum = sum_of(q.y, [&](int k) { return 0.01 * q.a(k, q.x); });
  return {sum.value, sum.tolerance + 0.01 * FLT_EPSILON};
}

Expected batched_matmul(const Query& q) {
  return sum_of(q.a.width, [&](int k) { return q.a(q.z, q.y, k) * q.b(q.z, k, q.x); });
}

Expected causal_attention(const Query& q) { return attend(q, q.y + 1); }

Expected depthwise_conv(const Query& q) {
  return sum_of(25, [&](int i) {
    return q.a.padded(q.z, q.y + i / 5 - 2, q.x + i % 5 - 2) * q.b(25 * q.z + i);
  });
}

Expected audio_conv(const Query& q) {
  const int taps = q.b.width;
  return sum_of(taps * q.a.height, [&](int i) {
    return q.a(i / taps, q.x + i % taps) * q.b(q.y, i / taps, i % taps);
  });
}

Expected strided_conv(const Query& q) {
  const Expected sum = convolve_layer(q, 2);
  return {sum.value + q.c(q.z), sum.tolerance};
}

Expected banded(const Query& q) {
  return sum_of(33, [&](int i) { return q.a(q.y, i) * q.b.padded(0, q.y + i - 16, q.x); });
}

Expected correlate_samples(const Query& q) {
  return sum_of(q.width - q.x, [&](int k) { return q.a(q.y, q.x + k) * q.b(q.x + k, q.x); });
}

Expected graph_layer(const Query& q) {
  const int start = q.a.index(q.y);
  return sum_of(q.a.index(q.y + 1) - start,
                [&](int k) { return q.c(start + k) * q.d(q.b.index(start + k), q.x); });
}

Expected ellpack(const Query& q) {
  return sum_of(q.a.height,
                [&](int slot) { return q.b(slot, q.x) * q.c(q.a.index(slot * q.width + q.x)); });
}

Expected trimmed_mean(const Query& q) {
  std::array<double, 8> v{};
  for (int i = 0; i < 8; ++i) v[i] = q.a(i, q.y, q.x);
  std::ranges::sort(v);
  return about((v[2] + v[3] + v[4] + v[5]) / 4, 1);
}

Expected top_three(const Query& q) {
  std::vector<double> scores(q.a.width);
  for (int k = 0; k < q.a.width; ++k) scores[k] = q.a(q.x, k);
  std::ranges::nth_element(scores, scores.begin() + q.component, std::greater());
  return exactly(scores[q.component]);
}

Expected lattice_dye(const Query& q) {
  constexpr std::array kX = {0, 1, -1, 0, 0};
  constexpr std::array kY = {0, 0, 0, 1, -1};
  constexpr std::array kOpposite = {0, 2, 1, 4, 3};
  const auto incoming = [&](int i) {
    const int x = q.x - kX[i];
    const int y = q.y - kY[i];
    const bool wall = x < 0 || y < 0 || x >= q.width || y >= q.height;
    return wall ? q.a(kOpposite[i], q.y, q.x) : q.a(i, y, x);
  };
  const double amount = sum_of(5, incoming).value;
  const double drift = kX[q.z] * q.b(0, q.y, q.x) + kY[q.z] * q.b(1, q.y, q.x);
  return roughly(0.2 * incoming(q.z) + 0.8 * amount * (1 + 3 * drift) / (q.z == 0 ? 3 : 6), amount);
}

Expected lattice_collide(const Query& q) {
  const auto part = [&](int i) { return q.a(q.z, q.y, i); };
  const auto moment = [&](int axis_step) {
    return sum_of(9,
                  [&](int i) {
                    const int direction = i / axis_step % 3 - 1;
                    return direction * part(i);
                  })
        .value;
  };
  const double mass = sum_of(9, part).value;
  const double settled =
      equilibrium(mass, moment(1) / mass, moment(3) / mass, q.x % 3 - 1, q.x / 3 - 1);
  return roughly(part(q.x) - (part(q.x) - settled) / 0.8, mass);
}

Expected enlarge(const Query& q) { return exactly(q.a(q.y / 2, q.x / 2)); }

Expected seven_point(const Query& q) {
  double sum = -6 * q.a(q.z, q.y, q.x);
  for (const int d : {-1, 1}) {
    sum += q.a.padded(q.z + d, q.y, q.x) + q.a.padded(q.z, q.y + d, q.x) +
           q.a.padded(q.z, q.y, q.x + d);
  }
  return roughly(sum, 6);
}

Expected nearest(const Query& q) {
  int best = 0;
  double least = INFINITY;
  for (int c = 0; c < q.b.height; ++c) {
    const double distance =
        mean_of(q.a.width, [&](int k) { return std::pow(q.a(q.x, k) - q.b(c, k), 2); });
    if (distance < least) best = c;
    least = std::min(least, distance);
  }
  return exactly(best);
}

Expected cosine_similarity(const Query& q) {
  const auto dot = [&](const Operand& a, int i, const Operand& b, int j) {
    return sum_of(a.width, [&](int k) { return a(i, k) * b(j, k); }).value;
  };
  const double lengths = std::sqrt(dot(q.a, q.y, q.a, q.y) * dot(q.b, q.x, q.b, q.x));
  return roughly(dot(q.a, q.y, q.b, q.x) / lengths, 1, q.a.width);
}

Expected covariance(const Query& q) {
  const int n = q.a.height;
  double x = 0;
  double y = 0;
  double xy = 0;
  for (int k = 0; k < n; ++k) {
    x += q.a(k, q.x);
    y += q.a(k, q.y);
    xy += q.a(k, q.x) * q.a(k, q.y);
  }
  return roughly((xy - x * y / n) / (n - 1), 0.1, n);
}

}  // namespace

Formulas assorted_formulas() {
  return {
      {"layer-norm", {layer_norm, 2, kAlongX}},
      {"rms-norm", {rms_norm, 1, kAlongX}},
      {"log-softmax", {log_softmax, 8, kAlongY}},
      {"batch-norm", {batch_norm, 4, kAlongZ}},
      {"stretch-contrast", {stretch_contrast, 256, kAlongY}},
      {"reward-to-go", {reward_to_go, 1, kAlongX}},
      {"drawdown", {drawdown, 1, kAlongX}},
      {"optical-depth", {optical_depth, 1, kAlongY}},
      {"batched-matmul", {batched_matmul, 1, kAlongX}},
      {"causal-attention",
       {.evaluate = causal_attention,
        .rounds = 32,
        .along = kAlongY,
        .peer_slack = kAttentionSlack}},
      {"depthwise-conv", {.evaluate = depthwise_conv, .rounds = 75, .peer_slack = kFilterSlack}},
      {"audio-conv",
       {.evaluate = audio_conv, .rounds = 30, .along = kAlongY, .peer_slack = kLayerSlack}},
      {"strided-conv",
       {.evaluate = strided_conv, .rounds = 30, .along = kAlongZ, .peer_slack = kLayerSlack}},
      {"banded", {banded, 66}},
      {"correlate-samples", {correlate_samples, 1, kAlongX}},
      {"graph-layer", {graph_layer, 50}},
      {"ellpack", {ellpack, 32}},
      {"trimmed-mean", {trimmed_mean, 100}},
      {"top-three", {.evaluate = top_three, .rounds = 8, .along = kAlongX, .components = 3}},
      {"lattice-dye", {lattice_dye, 30}},
      {"lattice-collide", {lattice_collide, 60}},
      {"enlarge", {enlarge, 4}},
      {"seven-point", {seven_point, 20}},
      {"nearest", {.evaluate = nearest, .rounds = 400, .allowance = 0.001}},
      {"cosine-similarity", {cosine_similarity, 3, kAlongX}},
      {"covariance", {covariance, 3, kAlongY}},
  };
}

}  // namespace cellwise::bench
