// A cloud of stars falls together under its own gravity, and must keep its energy.
// Shows vectors, loops, a helper function and a kernel with two outputs.

#include <cellwise/cellwise.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>

namespace cw = cellwise;

namespace {

using Vector = cw::Vec<float, 3>;
using Vectors = cw::In<Vector>;

constexpr int kStars = 512;
constexpr float kMass = 1.0F / kStars;
constexpr float kTimeStep = 0.005F;

/// Softened, so that two stars may pass through each other.
cw::Float inverse_distance(const cw::Float3& offset) {
  return cw::rsqrt(cw::dot(offset, offset) + 0.01F);
}

/// One step of the leapfrog method: drift, kick, drift.
auto advance(const cw::Cell& star, Vectors places, Vectors speeds) {
  const auto halfway = [&](const cw::Int& i) { return places(i) + speeds(i) * (kTimeStep / 2); };
  cw::Float3 pull;
  for (const cw::Int other : cw::range(kStars)) {
    const cw::Float3 offset = halfway(other) - halfway(star.x);
    const cw::Float inverse = inverse_distance(offset);
    pull += offset * (kMass * inverse * inverse * inverse);
  }
  const cw::Float3 speed = speeds(star.x) + pull * kTimeStep;
  return std::tuple(halfway(star.x) + speed * (kTimeStep / 2), speed);
}

/// Kinetic, and potential with each pair of stars counted once.
auto energies(const cw::Cell& star, Vectors places, Vectors speeds) {
  cw::Float potential = 0;
  for (const cw::Int other : cw::range(star.x)) {
    potential -= kMass * kMass * inverse_distance(places(other) - places(star.x));
  }
  return std::tuple(kMass / 2 * cw::dot(speeds(star.x), speeds(star.x)), potential);
}

double sum(const cw::Array<float>& array) {
  const cw::Mapped<float> values = array.map();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

int main() try {
  const auto scatter = cw::kernel(
      [] { return std::tuple(cw::Float3{cw::random(), cw::random(), cw::random()}, cw::Float3()); },
      {.seed = 1});
  const auto step = cw::kernel(advance);
  const auto measure = cw::kernel(energies);

  const cw::Device device = cw::Device::open();
  auto [places, speeds] = scatter.on(device).over(kStars)();
  const double at_rest = sum(std::get<1>(measure(places, speeds)));
  for (int i = 0; i < 100; ++i) std::tie(places, speeds) = step(places, speeds);

  const auto [kinetic, potential] = measure(places, speeds);
  const double released = at_rest - sum(potential);
  std::printf("%s: the fall released %.5f of energy, and the stars move with %.5f\n",
              device.name().c_str(), released, sum(kinetic));
  return released > 0.1 && std::abs(sum(kinetic) / released - 1) < 1e-3 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "orbits: %s\n", error.what());
  return 1;
}
