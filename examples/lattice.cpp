// Flow round a sphere by the lattice Boltzmann method, with 19 velocities in three dimensions.
// Shows a cell that returns many numbers as planes. Usage: lattice [OUTPUT.png] [SIDE] [STEPS]

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>

namespace cw = cellwise;

namespace {

constexpr int kCount = 19;
/// As x, y and z. After the first, they come in opposite pairs.
constexpr std::array<std::array<int, 3>, kCount> kVelocities{{{0, 0, 0},
                                                              {1, 0, 0},
                                                              {-1, 0, 0},
                                                              {0, 1, 0},
                                                              {0, -1, 0},
                                                              {0, 0, 1},
                                                              {0, 0, -1},
                                                              {1, 1, 0},
                                                              {-1, -1, 0},
                                                              {1, 0, 1},
                                                              {-1, 0, -1},
                                                              {0, 1, 1},
                                                              {0, -1, -1},
                                                              {1, -1, 0},
                                                              {-1, 1, 0},
                                                              {1, 0, -1},
                                                              {-1, 0, 1},
                                                              {0, 1, -1},
                                                              {0, -1, 1}}};
constexpr float kSpeed = 0.08F;
constexpr float kRelaxation = 1.7F;

using Populations = std::array<cw::Float, kCount>;
using Lattice = cw::In<float, 4, cw::Boundary::Wrap>;

int opposite(int q) { return q == 0 ? 0 : q % 2 == 1 ? q + 1 : q - 1; }

struct Flow {
  cw::Float density = 0;
  std::array<cw::Float, 3> velocity{0, 0, 0};
};

Flow flow_of(const Populations& f) {
  Flow flow;
  for (int q = 0; q < kCount; ++q) flow.density += f[q];
  const cw::Float volume = 1 / flow.density;
  for (int axis = 0; axis < 3; ++axis) {
    for (int q = 0; q < kCount; ++q) {
      if (kVelocities[q][axis] != 0) flow.velocity[axis] += kVelocities[q][axis] * f[q];
    }
    flow.velocity[axis] *= volume;
  }
  return flow;
}

Populations equilibrium(const Flow& flow) {
  const auto& [x, y, z] = flow.velocity;
  const cw::Float rest = 1 - 1.5F * (x * x + y * y + z * z);
  Populations f;
  for (int q = 0; q < kCount; ++q) {
    cw::Float along = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (kVelocities[q][axis] != 0) along += kVelocities[q][axis] * flow.velocity[axis];
    }
    const float weight = q == 0 ? 1 / 3.0F : q < 7 ? 1 / 18.0F : 1 / 36.0F;
    f[q] = weight * flow.density * (rest + along * (3 + 4.5F * along));
  }
  return f;
}

Populations arriving(const cw::Cell& cell, const Lattice& lattice) {
  Populations f;
  for (int q = 0; q < kCount; ++q) {
    const auto [x, y, z] = kVelocities[q];
    f[q] = lattice(q, cell.z - z, cell.y - y, cell.x - x);
  }
  return f;
}

double mass_of(const cw::Array<float>& lattice) {
  const cw::Mapped<float> numbers = lattice.map();
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

}  // namespace

int main(int argc, char** argv) try {
  const int side = argc > 2 ? std::stoi(argv[2]) : 32;
  const int steps = argc > 3 ? std::stoi(argv[3]) : 300;
  const cw::Shape grid{side, side, 4 * side};
  const cw::Device device = cw::Device::open();

  const auto sphere = cw::kernel("sphere", [&](cw::Cell cell) {
    const cw::Int3 from{cell.x - side, cell.y - side / 2, cell.z - side / 2};
    return cw::Int(25 * cw::dot(from, from) < side * side);
  });
  const auto start = cw::kernel("start", [](cw::Cell cell, cw::In<int, 3> solid) {
    const cw::Float speed = cw::select(solid(cell.z, cell.y, cell.x) != 0, 0.0F, kSpeed);
    return cw::Planes{equilibrium({1, {speed, 0, 0}})};
  });
  // A solid cell sends back what reaches it.
  const auto step = cw::kernel("step", [](cw::Cell cell, cw::In<int, 3> solid, Lattice lattice) {
    const Populations f = arriving(cell, lattice);
    Populations next = equilibrium(flow_of(f));
    const cw::Bool is_solid = solid(cell.z, cell.y, cell.x) != 0;
    for (int q = 0; q < kCount; ++q) {
      next[q] = cw::select(is_solid, f[opposite(q)], f[q] + kRelaxation * (next[q] - f[q]));
    }
    return cw::Planes{next};
  });
  const auto speed = cw::kernel("speed", [](cw::Cell cell, cw::In<int, 3> solid, Lattice lattice) {
    const cw::Float along = flow_of(arriving(cell, lattice)).velocity[0];
    return cw::select(solid(cell.z, cell.y, cell.x) != 0, 0.0F, along / (1.4F * kSpeed));
  });

  const cw::Array<int> solid = sphere.on(device).over(grid)();
  cw::Array<float> lattice = start(solid);
  const double mass = mass_of(lattice);
  // The first two steps compile and allocate.
  for (int i = 0; i < 2; ++i) lattice = step(solid, lattice);
  const double milliseconds = device.time([&] {
    for (int i = 0; i < steps; ++i) lattice = step(solid, lattice);
  });

  const cw::Array<float> picture = speed(solid, lattice).indexed(0, side / 2);
  const auto shade = cw::kernel("shade", [](cw::Cell cell, cw::In<float, 2> speeds) {
    return cw::clamp(speeds(cell.y, cell.x), 0.0F, 1.0F);
  });
  if (argc > 1) cw::io::save(argv[1], shade(picture));
  const std::vector<float> across = picture.indexed(1, side + side / 3).read();
  const float wake = across[side / 2] / across[0];
  const float asymmetry = std::abs(across[side / 4] - across[side - side / 4]);
  const double drift = std::abs(mass_of(lattice) / mass - 1);
  std::printf("%s: the wake has %.3f of the stream's speed, and mass drifts by %.0e\n",
              device.name().c_str(), wake, drift);
  std::printf("%d steps in %.1f ms, or %.0f million cell updates a second\n", steps, milliseconds,
              static_cast<double>(grid.count()) * steps / milliseconds / 1e3);
  return wake < 0.5F && asymmetry < 1e-3F && drift < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lattice: %s\n", error.what());
  return 1;
}
