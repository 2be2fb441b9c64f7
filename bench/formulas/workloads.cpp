#include "formulas/terms.hpp"

namespace cellwise::bench {
namespace {

Expected saxpy(const Query& q) {
  const double value = 2.5 * q.a(q.x) + q.b(q.x);
  return about(value, value);
}

Expected saxpy_max(const Query& q) { return about(std::max(2.5 * q.a(q.x), q.b(q.x)), 2.5); }

Expected transpose(const Query& q) { return exactly(q.a(q.x, q.y)); }

Expected jacobi(const Query& q) {
  const int x = q.x;
  const int y = q.y;
  if (x == 0 || y == 0 || x == q.width - 1 || y == q.height - 1) return exactly(q.a(y, x));
  const double sum = q.a(y, x - 1) + q.a(y, x + 1) + q.a(y - 1, x) + q.a(y + 1, x) + q.b(y, x);
  return about(sum / 4, sum / 4);
}

/// The pixel under weight `tap` of 7 x 7.
double under(const Query& q, int tap) {
  return q.a(std::clamp(q.y + tap / 7 - 3, 0, q.height - 1),
             std::clamp(q.x + tap % 7 - 3, 0, q.width - 1));
}

Expected convolve(const Query& q) {
  return sum_of(49, [&](int tap) { return under(q, tap) * q.b(tap); });
}

Expected dilate(const Query& q) {
  return greatest_of(49, [&](int tap) { return under(q, tap) + q.b(tap); });
}

Expected matvec(const Query& q) {
  return sum_of(q.n, [&](int i) { return q.a(q.x, i) * q.b(i); });
}

Expected matvec_transposed(const Query& q) {
  return sum_of(q.n, [&](int i) { return q.a(i, q.x) * q.b(i); });
}

Expected matvec_distance(const Query& q) {
  return sum_of(q.n, [&](int i) { return std::abs(q.a(q.x, i) - q.b(i)); });
}

Expected matmul(const Query& q) {
  return sum_of(q.n, [&](int i) { return q.a(q.y, i) * q.b(i, q.x); });
}

Expected matmul_a_transposed(const Query& q) {
  return sum_of(q.n, [&](int i) { return q.a(i, q.y) * q.b(i, q.x); });
}

Expected matmul_b_transposed(const Query& q) {
  return sum_of(q.n, [&](int i) { return q.a(q.y, i) * q.b(q.x, i); });
}

Expected min_plus(const Query& q) {
  const Expected negated = greatest_of(q.n, [&](int i) { return -(q.a(q.y, i) + q.b(i, q.x)); });
  return {-negated.value, negated.tolerance};
}

Expected squared_distance(const Query& q) {
  return sum_of(q.n, [&](int i) {
    const double difference = q.a(q.y, i) - q.b(i, q.x);
    return difference * difference;
  });
}

Expected nbody(const Query& q) {
  return sum_of(q.n, [&](int i) {
    const double d[] = {q.a(i, 0) - q.a(q.x, 0), q.a(i, 1) - q.a(q.x, 1), q.a(i, 2) - q.a(q.x, 2)};
    const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
    return d[q.component] * q.a(i, 3) / (squared * std::sqrt(squared));
  });
}

/// In float32, since near the set's edge another precision gives another picture.
Expected mandelbrot(const Query& q) {
  const float cr = static_cast<float>(q.x) / static_cast<float>(q.width) * 3 - 2;
  const float ci = static_cast<float>(q.y) / static_cast<float>(q.height) * 3 - 1.5F;
  int steps = 0;
  for (float zr = 0, zi = 0; steps < 256 && zr * zr + zi * zi <= 4; ++steps) {
    const float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
  }
  return exactly(steps);
}

Expected option_price(const Query& q) {
  const auto cdf = [](double d) { return 1 / (1 + std::exp(-1.5976 * d - 0.070566 * d * d * d)); };
  const double spot = 50 + 100 * q.a(q.x);
  const double years = 0.25 + 2 * q.b(q.x);
  const double spread = 0.3 * std::sqrt(years);
  const double d = (std::log(spot / 100) + 0.065 * years) / spread;
  return about(spot * cdf(d) - 100 * std::exp(-0.02 * years) * cdf(d - spread), 4 * (spot + 100));
}

}  // namespace

Formulas workload_formulas() {
  return {
      {"saxpy", {saxpy}},
      {"saxpy-max", {saxpy_max}},
      {"transpose", {transpose}},
      {"jacobi", {jacobi}},
      {"convolve", {.evaluate = convolve, .rounds = 49}},
      {"dilate", {.evaluate = dilate, .rounds = 49}},
      {"matvec", {matvec}},
      {"matvec-transposed", {matvec_transposed}},
      {"matvec-distance", {matvec_distance}},
      {"matmul", {matmul}},
      {"matmul-a-transposed", {matmul_a_transposed}},
      {"matmul-b-transposed", {matmul_b_transposed}},
      {"min-plus", {min_plus}},
      {"squared-distance", {squared_distance}},
      {"nbody", {.evaluate = nbody, .components = 3}},
      {"mandelbrot", {.evaluate = mandelbrot, .rounds = 48, .allowance = 0.005}},
      {"option-price", {.evaluate = option_price, .rounds = 10}},
  };
}

}  // namespace cellwise::bench
