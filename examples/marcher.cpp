// A ray marcher: each ray steps as far as the nearest surface allows, until none is still moving.
// Shows a loop that stops by itself, and exposure set by a reduction. Usage: marcher [OUTPUT.png]

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>

namespace cw = cellwise;
using Depths = cw::Array<float>;

namespace {

constexpr int kWidth = 480;
constexpr int kHeight = 300;
// The eye is at the origin and looks along z, at a ball that lies on the floor y = -1.
constexpr float kBallZ = 4;
constexpr float kFar = 30;
constexpr float kTouch = 1e-4F;

template <typename Real>
cw::Vec<Real, 3> towards(const Real& x, const Real& y) {
  return {(x - kWidth / 2.0F) / kHeight, (kHeight / 2.0F - y) / kHeight, 1};
}

cw::Float3 point_at(const cw::Cell& cell, const cw::Float& depth) {
  return cw::normalize(towards<cw::Float>(cell.x, cell.y)) * depth;
}

cw::Float clearance(const cw::Float3& p) {
  return cw::min(cw::length(p - cw::Float3{0, 0, kBallZ}) - 1, p.y + 1);
}

cw::Float brightness(const cw::Float3& p) {
  const cw::Float3 sun = cw::normalize(cw::Float3{-1, 2, -1});
  const cw::Float facing = cw::max((clearance(p + sun * 0.01F) - clearance(p)) * 100, 0);
  cw::Float light = 1;
  cw::Float travelled = 0.05F;
  for (const cw::Int i : cw::range(40)) {
    const cw::Float room = clearance(p + sun * travelled);
    light = cw::clamp(8 * room / travelled, 0, light);
    travelled += cw::max(room, 0.02F);
  }
  return 0.15F + facing * light;
}

/// By geometry, for a ball of the given radius.
double exact_depth(int x, int y, double radius) {
  const auto [dx, dy, dz] = towards<double>(x, y);
  const double length = std::hypot(dx, dy, dz);
  const double closest = kBallZ * dz / length;
  const double inside = radius * radius - (kBallZ * kBallZ - closest * closest);
  const double floor = dy < 0 ? std::fmin(-length / dy, kFar) : kFar;
  return inside >= 0 ? std::fmin(closest - std::sqrt(inside), floor) : floor;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto march = cw::kernel([](const cw::Cell& cell, cw::In<float, 2> depths) {
    cw::Float depth = depths(cell.y, cell.x);
    cw::Float before = 0;
    for (const cw::Int i : cw::range(32)) {
      before = depth;
      depth = cw::min(depth + clearance(point_at(cell, depth)), kFar);
    }
    return std::tuple(depth, depth - before);
  });
  const auto shade = cw::kernel([](const cw::Cell& cell, cw::In<float, 2> depths) {
    const cw::Float depth = depths(cell.y, cell.x);
    return cw::lerp(brightness(point_at(cell, depth)), 0.5F, depth / kFar);
  });
  const auto expose = cw::kernel([](cw::Cell cell, cw::In<float, 2> light, cw::In<float> most) {
    return light(cell.y, cell.x) / most(0);
  });
  const auto render = cw::pipeline([&](const Depths& start) {
    const auto [depths, rounds] = cw::repeat_until(100, start, [&](const Depths& before) {
      const auto [after, last_steps] = march(before);
      return std::pair(after, cw::Below{cw::max(last_steps), kTouch});
    });
    const cw::Array<float> light = shade(depths);
    return std::tuple(expose(light, cw::max(light)), depths, rounds);
  });

  const cw::Device device = cw::Device::open();
  const auto [picture, depths, rounds] = render(device.zeros({kHeight, kWidth}));
  if (argc > 1) cw::io::save(argv[1], picture);

  // A ray that grazes the ball may stop there or pass, so the depth lies between two answers.
  const cw::Mapped<float> found = depths.map();
  int wrong = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const float depth = found[y * kWidth + x];
      const bool right = depth > exact_depth(x, y, 1 + 2 * kTouch) - 0.01 &&
                         depth < exact_depth(x, y, 1 - 2 * kTouch) + 0.01;
      wrong += right ? 0 : 1;
    }
  }
  std::printf("%s: every ray had arrived after %d rounds; %d differ from the exact depth\n",
              device.name().c_str(), rounds.read()[0], wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "marcher: %s\n", error.what());
  return 1;
}
