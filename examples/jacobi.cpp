// Jacobi's method for Laplace's equation, run until it has converged.
// Shows loops in a pipeline, and a kernel fused into a reduction. Usage: jacobi [OUTPUT.png]

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>

namespace cw = cellwise;
using Field = cw::Array<float>;

namespace {

constexpr int kSide = 64;

/// A saddle. It is the mean of its four neighbours everywhere, so its border determines it.
template <typename Real>
Real saddle(const Real& x, const Real& y) {
  const float middle = (kSide - 1) / 2.0F;
  return 0.5F + ((x - middle) * (x - middle) - (y - middle) * (y - middle)) / (2 * middle * middle);
}

cw::Bool on_border(const cw::Cell& cell) {
  return (cw::min(cell.x, cell.y) == 0) | (cw::max(cell.x, cell.y) == kSide - 1);
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int kStepsPerTest = 100;
  constexpr int kMostTests = 200;

  const auto start = cw::kernel([](const cw::Cell& cell) {
    return cw::select(on_border(cell), saddle<cw::Float>(cell.x, cell.y), 0);
  });
  const auto step = cw::kernel("step", [](const cw::Cell& cell, cw::In<float, 2> u) {
    const cw::Float around = u(cell.y - 1, cell.x) + u(cell.y + 1, cell.x) + u(cell.y, cell.x - 1) +
                             u(cell.y, cell.x + 1);
    return cw::select(on_border(cell), u(cell.y, cell.x), around / 4);
  });
  const auto change =
      cw::kernel("change", [](cw::Cell cell, cw::In<float, 2> a, cw::In<float, 2> b) {
        return cw::abs(a(cell.y, cell.x) - b(cell.y, cell.x));
      });
  const auto solve = cw::pipeline([&](const Field& guess, double tolerance) {
    const auto [u, tests] = cw::repeat_until(kMostTests, guess, [&](const Field& before) {
      const Field after = cw::repeat(kStepsPerTest, before, step);
      return std::pair(after, cw::Below{cw::max(change(before, after)), tolerance});
    });
    return std::tuple(u, tests);
  });

  const cw::Device device = cw::Device::open();
  const Field guess = start.on(device).over({kSide, kSide})();
  const auto [u, tests] = solve(guess, 1e-4);
  if (argc > 1) cw::io::save(argv[1], u);

  const cw::Mapped<float> values = u.map();
  int wrong = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      wrong += std::abs(values[y * kSide + x] - saddle<double>(x, y)) < 2e-3 ? 0 : 1;
    }
  }
  const int count = tests.read()[0];
  std::printf("%s%s: stopped after %d steps; %d cells differ from the exact solution\n",
              solve.listing(guess, 1e-4).c_str(), device.name().c_str(), count * kStepsPerTest,
              wrong);
  return wrong == 0 && count < kMostTests ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "jacobi: %s\n", error.what());
  return 1;
}
