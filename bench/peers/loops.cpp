// The workloads as a C++ programmer would first write them: nested loops over constant sizes.
// The arrays are static, since GCC interchanges and vectorises far less behind pointers.

#include <algorithm>
#include <cmath>

#include "peers/host_peer.hpp"

namespace {

namespace saxpy {
constexpr int n = 1 << 24;
alignas(64) float a[n], b[n], out[n];

void run() {
#pragma omp parallel for
  for (int x = 0; x < n; ++x) out[x] = 2.5F * a[x] + b[x];
}
}  // namespace saxpy

namespace transpose {
constexpr int n = 2048;
alignas(64) float a[n][n], out[n][n];

void run() {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) out[y][x] = a[x][y];
  }
}
}  // namespace transpose

namespace jacobi {
constexpr int n = 2048;
alignas(64) float u[n][n], source[n][n], out[n][n];

void run() {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
        out[y][x] = u[y][x];
      } else {
        out[y][x] = 0.25F * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x] + source[y][x]);
      }
    }
  }
}
}  // namespace jacobi

namespace convolve {
constexpr int n = 2048;
alignas(64) float image[n][n], weights[7][7], out[n][n];

void run() {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      float sum = 0;
      for (int j = 0; j < 7; ++j) {
        for (int i = 0; i < 7; ++i) {
          const int row = std::min(std::max(y + j - 3, 0), n - 1);
          const int column = std::min(std::max(x + i - 3, 0), n - 1);
          sum += image[row][column] * weights[j][i];
        }
      }
      out[y][x] = sum;
    }
  }
}
}  // namespace convolve

namespace matvec {
constexpr int n = 4096;
alignas(64) float a[n][n], v[n], out[n];

void run() {
#pragma omp parallel for
  for (int x = 0; x < n; ++x) {
    float sum = 0;
    for (int i = 0; i < n; ++i) sum += a[x][i] * v[i];
    out[x] = sum;
  }
}
}  // namespace matvec

namespace matmul {
constexpr int n = 1024;
alignas(64) float a[n][n], b[n][n], out[n][n];

void run() {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      float sum = 0;
      for (int i = 0; i < n; ++i) sum += a[y][i] * b[i][x];
      out[y][x] = sum;
    }
  }
}
}  // namespace matmul

namespace nbody {
constexpr int n = 8192;
alignas(64) float bodies[n][4], out[n][3];

void run() {
#pragma omp parallel for
  for (int self = 0; self < n; ++self) {
    float ax = 0;
    float ay = 0;
    float az = 0;
    for (int i = 0; i < n; ++i) {  // NOLINT(modernize-loop-convert): as the kernel has it.
      const float dx = bodies[i][0] - bodies[self][0];
      const float dy = bodies[i][1] - bodies[self][1];
      const float dz = bodies[i][2] - bodies[self][2];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
      const float pull = bodies[i][3] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    out[self][0] = ax;
    out[self][1] = ay;
    out[self][2] = az;
  }
}
}  // namespace nbody

namespace mandelbrot {
constexpr int n = 1024;
alignas(64) float out[n][n];

void run() {
  // Rows differ in cost.
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      const float cr = static_cast<float>(x) / n * 3 - 2;
      const float ci = static_cast<float>(y) / n * 3 - 1.5F;
      float zr = 0;
      float zi = 0;
      int steps = 0;
      for (; steps < 256 && zr * zr + zi * zi <= 4; ++steps) {
        const float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
      }
      out[y][x] = static_cast<float>(steps);
    }
  }
}
}  // namespace mandelbrot

namespace option_price {
constexpr int n = 1 << 22;
alignas(64) float spots[n], terms[n], out[n];

float normal_cdf(float d) { return 1 / (1 + std::exp(-1.5976F * d - 0.070566F * d * d * d)); }

void run() {
#pragma omp parallel for
  for (int x = 0; x < n; ++x) {
    const float spot = 50 + 100 * spots[x];
    const float years = 0.25F + 2 * terms[x];
    const float spread = 0.3F * std::sqrt(years);
    const float d = (std::log(spot / 100) + 0.065F * years) / spread;
    out[x] = spot * normal_cdf(d) - 100 * std::exp(-0.02F * years) * normal_cdf(d - spread);
  }
}
}  // namespace option_price

}  // namespace

int main(int argc, char** argv) {
  return cellwise::bench::serve(
      argv[argc - 1], PEER_COMPILER,
      {{"saxpy", saxpy::run, {saxpy::a, saxpy::b}, saxpy::out},
       {"transpose", transpose::run, {transpose::a}, transpose::out},
       {"jacobi", jacobi::run, {jacobi::u, jacobi::source}, jacobi::out},
       {"convolve", convolve::run, {convolve::image, convolve::weights}, convolve::out},
       {"matvec", matvec::run, {matvec::a, matvec::v}, matvec::out},
       {"matmul", matmul::run, {matmul::a, matmul::b}, matmul::out},
       {"nbody", nbody::run, {nbody::bodies}, nbody::out},
       {"mandelbrot", mandelbrot::run, {}, mandelbrot::out},
       {"option-price",
        option_price::run,
        {option_price::spots, option_price::terms},
        option_price::out}});
}
