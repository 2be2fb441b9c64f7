// Heat spreads on a torus, where a wave of temperature fades at a known rate.
// Shows a stencil, a boundary rule, scalar arguments and `u = step(u)`. Usage: heat [OUTPUT.png]

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>
#include <numbers>

namespace cw = cellwise;

int main(int argc, char** argv) try {
  constexpr int kWidth = 320;
  constexpr int kHeight = 200;
  constexpr int kSteps = 400;
  constexpr float kRate = 0.2F;
  // Radians a cell, for three crests across and two down.
  constexpr double kAcross = 2 * std::numbers::pi * 3 / kWidth;
  constexpr double kDown = 2 * std::numbers::pi * 2 / kHeight;

  const auto wave = cw::kernel([&](const cw::Cell& cell, const cw::Float& height) {
    return 0.5F + height * cw::sin(kAcross * cell.x) * cw::sin(kDown * cell.y);
  });
  const auto step = cw::kernel(
      [](const cw::Cell& cell, cw::In<float, 2, cw::Boundary::Wrap> u, const cw::Float& rate) {
        const cw::Float here = u(cell.y, cell.x);
        const cw::Float around = u(cell.y - 1, cell.x) + u(cell.y + 1, cell.x) +
                                 u(cell.y, cell.x - 1) + u(cell.y, cell.x + 1);
        return here + rate * (around - 4 * here);
      });

  const cw::Device device = cw::Device::open();
  cw::Array<float> u = wave.on(device).over({kHeight, kWidth})(0.5);
  for (int i = 0; i < kSteps; ++i) u = step(u, kRate);
  if (argc > 1) cw::io::save(argv[1], u);

  const double fading = std::pow(1 - 2 * kRate * (2 - std::cos(kAcross) - std::cos(kDown)), kSteps);
  const cw::Mapped<float> temperatures = u.map();
  int wrong = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const double exact = 0.5 + 0.5 * fading * std::sin(kAcross * x) * std::sin(kDown * y);
      const bool right = std::abs(temperatures[y * kWidth + x] - exact) < 1e-4;
      wrong += right ? 0 : 1;
    }
  }
  std::printf("%s: the wave faded to %.1f%% in %d steps; %d cells differ from the exact solution\n",
              device.name().c_str(), 100 * fading, kSteps, wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "heat: %s\n", error.what());
  return 1;
}
