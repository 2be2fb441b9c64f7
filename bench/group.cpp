// Times heat flow in three dimensions on a device, which may be a group, and checks it.
// scripts/bench-group runs it. Usage: cellwise-group DEVICE [SIDE] [STEPS]

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cellwise/group.hpp>
#include <cmath>
#include <numbers>

namespace cw = cellwise;

namespace {

constexpr float kRate = 0.1F;
constexpr int kRounds = 5;

int peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<int>(usage.ru_maxrss);
}

/// The greatest of the processes' numbers.
int most_of(const cw::Device& device, std::int64_t own) {
  const std::array number{static_cast<int>(own)};
  return cw::max(cw::group::upload_share(device, number, cw::group::process_count(device)))
      .read()[0];
}

void measure(const cw::Device& device, int side, int steps) {
  const auto wave = cw::kernel("wave", [](cw::Cell cell, cw::Float radians) {
    return cw::cos(radians * cell.z) * cw::cos(radians * cell.y) * cw::cos(radians * cell.x);
  });
  const auto step = cw::kernel("step", [](cw::Cell cell, cw::In<float, 3, cw::Boundary::Wrap> u) {
    const auto [z, y, x] = cell.indices<3>();
    const cw::Float around = u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) + u(z, y + 1, x) +
                             u(z, y, x - 1) + u(z, y, x + 1);
    return u(z, y, x) + kRate * (around - 6 * u(z, y, x));
  });

  // The fixed cost is that of the compiler and of MPI, which a small grid brings in.
  cw::sum(step(step(wave.on(device).over({64, 8, 8})(1)))).wait();
  const int fixed = peak_kilobytes();

  const double radians = 2 * std::numbers::pi * 2 / side;
  cw::Array<float> u = wave.on(device).over({side, side, side})(radians);
  const auto advance = [&] {
    for (int i = 0; i < steps; ++i) u = step(u);
  };
  advance();
  const cw::group::Traffic before = cw::group::traffic(device);
  std::array<double, kRounds> times{};
  for (double& each : times) each = device.time(advance) / steps;
  const cw::group::Traffic after = cw::group::traffic(device);
  const int held = peak_kilobytes() - fixed;
  std::ranges::sort(times);

  const double fading = std::pow(1 - 6 * kRate * (1 - std::cos(radians)), (kRounds + 1) * steps);
  const std::vector<float> line = u.indexed(2, 0).indexed(1, 0).read();
  for (int z = 0; z < side; ++z) {
    if (!(std::abs(line[z] - fading * std::cos(radians * z)) < 1e-3))
      throw std::runtime_error(fmt::format("the result is wrong at z = {}", z));
  }

  // A step reads one array and writes another.
  const double share = 2.0 * sizeof(float) * side * side * side / cw::group::process_count(device);
  const std::string report = fmt::format(
      "{} x {}, {}³: {:.4f} ms a step. The most in one process: {} bytes in {} messages a step, "
      "and {:.2f} times its share in memory, beyond {} MB\n",
      cw::group::process_count(device), device.name(), side, times[kRounds / 2],
      most_of(device, (after.bytes - before.bytes) / kRounds / steps),
      most_of(device, (after.messages - before.messages) / kRounds / steps),
      most_of(device, held) * 1024.0 / share, most_of(device, fixed) / 1024);
  if (cw::group::process(device) == 0) fmt::print("{}", report);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("give a device, and perhaps a side and a count of steps");
  measure(cw::Device::open(argv[1]), argc > 2 ? std::stoi(argv[2]) : 512,
          argc > 3 ? std::stoi(argv[3]) : 10);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "cellwise-group: {}\n", error.what());
  return 1;
}
