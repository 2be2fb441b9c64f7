// k-means reduces a picture to eight colours.
// Shows scatter-add, and a loop that stops by itself. Usage: kmeans PICTURE OUTPUT.png

#include <algorithm>
#include <array>
#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>

namespace cw = cellwise;
using Rgba = cw::Vec<float, 4>;
using Colours = cw::Array<Rgba>;

namespace {

constexpr int kClusters = 8;
constexpr int kMostRounds = 200;
constexpr double kTolerance = 1e-3;

/// Counts the pixels that have a nearer centre, and the centres that are not their pixels' mean.
int count_wrong(const std::vector<Rgba>& pixels, const std::vector<int>& labels,
                const std::vector<Rgba>& centres) {
  const auto distance = [](const Rgba& a, const Rgba& b) {
    return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
  };
  int wrong = 0;
  std::array<std::array<double, 3>, kClusters> offsets{};
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const Rgba& own = centres.at(labels[i]);
    const float limit = distance(pixels[i], own) - 1e-5F;
    wrong += std::ranges::any_of(centres, [&](auto& c) { return distance(pixels[i], c) < limit; });
    for (int channel = 0; channel < 3; ++channel) {
      offsets[labels[i]][channel] += pixels[i][channel] - own[channel];
    }
  }
  for (int cluster = 0; const auto& [r, g, b] : offsets) {
    const auto members = static_cast<double>(std::ranges::count(labels, cluster++));
    wrong += std::hypot(r, g, b) <= 2 * kTolerance * members ? 0 : 1;
  }
  return wrong;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give an image to read and a PNG file to write");

  const auto diagonal = cw::kernel([](cw::Cell cell, cw::In<Rgba, 2> image) {
    const auto along = [&](int axis) { return image.extent(axis) * cell.x / kClusters; };
    return image(along(0), along(1));
  });
  const auto nearest = cw::kernel([](cw::Cell cell, cw::In<Rgba, 2> image, cw::In<Rgba> centres) {
    cw::Int best = 0;
    cw::Float least = INFINITY;
    for (int i = 0; i < kClusters; ++i) {
      const cw::Float3 offset = (image(cell.y, cell.x) - centres(i)).xyz();
      best = cw::select(cw::dot(offset, offset) < least, i, best);
      least = cw::min(least, cw::dot(offset, offset));
    }
    return best;
  });
  const auto recentre =
      cw::kernel([](cw::Cell cell, cw::In<Rgba> old, cw::In<Rgba> sums, cw::In<int> counts) {
        const cw::Int count = counts(cell.x);
        const cw::Float4 mean = cw::select(count > 0, sums(cell.x) / cw::Float(count), old(cell.x));
        return std::tuple(mean, cw::length(mean - old(cell.x)));
      });
  const auto paint = cw::kernel([](cw::Cell cell, cw::In<int, 2> labels, cw::In<Rgba> centres) {
    return centres(labels(cell.y, cell.x));
  });

  const auto cluster = cw::pipeline([&](const Colours& image) {
    const auto improve = [&](const Colours& centres) {
      const cw::Array<int> labels = nearest(image, centres);
      const auto [means, moves] = recentre(centres, cw::scatter_add(labels, image, kClusters),
                                           cw::bincount(labels, kClusters));
      return std::pair(means, cw::Below{cw::max(moves), kTolerance});
    };
    const auto [centres, rounds] =
        cw::repeat_until(kMostRounds, diagonal.over(kClusters)(image), improve);
    return std::tuple(centres, nearest(image, centres), rounds);
  });

  const cw::Device device = cw::Device::open();
  const Colours image = cw::io::load(device, argv[1]);
  const auto [centres, labels, rounds] = cluster(image);
  cw::io::save(argv[2], paint(labels, centres));

  const int wrong = count_wrong(image.read(), labels.read(), centres.read());
  std::printf("%s: settled in %d rounds; %d pixels or centres are misplaced\n",
              device.name().c_str(), rounds.read()[0], wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kmeans: %s\n", error.what());
  return 1;
}
