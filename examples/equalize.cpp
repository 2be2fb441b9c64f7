// Histogram equalisation: a picture's grey levels are spread evenly from black to white.
// Shows a histogram, a scan and a pipeline. Usage: equalize PHOTOGRAPH OUTPUT.png

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <cmath>
#include <cstdio>

namespace cw = cellwise;
using Rgba = cw::Vec<float, 4>;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give an image to read and a PNG file to write");
  constexpr int kLevels = 256;

  const auto to_levels = cw::kernel([](cw::Cell cell, cw::In<Rgba, 2> image) {
    const cw::Float grey = cw::dot(image(cell.y, cell.x).xyz(), cw::Float3{0.299, 0.587, 0.114});
    return cw::Int(grey * (kLevels - 1) + 0.5F);
  });
  // Each pixel becomes the share of all pixels that are no brighter.
  const auto to_shares = cw::kernel([](cw::Cell cell, cw::In<int, 2> levels, cw::In<int> at_most) {
    return cw::Float(at_most(levels(cell.y, cell.x))) / at_most(kLevels - 1);
  });
  const auto equalize = cw::pipeline([&](const cw::Array<Rgba>& image) {
    const cw::Array<int> levels = to_levels(image);
    return std::tuple(levels, to_shares(levels, cw::inclusive_scan(cw::bincount(levels, kLevels))));
  });

  const cw::Device device = cw::Device::open();
  const auto [levels, picture] = equalize(cw::io::load(device, argv[1]));
  cw::io::save(argv[2], picture);

  const std::vector<int> before = levels.read();
  const std::vector<float> after = picture.read();
  std::vector<int> sorted = before;
  std::ranges::sort(sorted);
  int wrong = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto rank =
        static_cast<double>(std::ranges::upper_bound(sorted, before[i]) - sorted.begin());
    wrong += std::abs(after[i] - rank / static_cast<double>(sorted.size())) < 1e-6 ? 0 : 1;
  }
  std::printf("%s: the median level was %d of %d; %d pixels differ from their rank\n",
              device.name().c_str(), sorted[sorted.size() / 2], kLevels - 1, wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "equalize: %s\n", error.what());
  return 1;
}
