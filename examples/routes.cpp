// The shortest route between every two towns, by squaring the table of distances with `min` and `+`
// in the place of `+` and `*`. Shows integers, and a loop that is tiled like a matrix product.

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cstdio>
#include <random>

namespace cw = cellwise;

namespace {

constexpr int kTowns = 300;
/// Twice this still fits an int.
constexpr int kNoRoute = 1'000'000'000;

/// A ring road, and one more road out of each town.
std::vector<int> make_roads() {
  std::minstd_rand random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<int> miles(kTowns * kTowns, kNoRoute);
  for (int town = 0; town < kTowns; ++town) {
    for (const int next : {(town + 1) % kTowns, below(kTowns)}) {
      miles[town * kTowns + next] = 1 + below(99);
    }
    miles[town * kTowns + town] = 0;
  }
  return miles;
}

std::vector<int> floyd_warshall(std::vector<int> miles) {
  for (int via = 0; via < kTowns; ++via) {
    for (int from = 0; from < kTowns; ++from) {
      for (int to = 0; to < kTowns; ++to) {
        int& best = miles[from * kTowns + to];
        best = std::min(best, miles[from * kTowns + via] + miles[via * kTowns + to]);
      }
    }
  }
  return miles;
}

}  // namespace

int main() try {
  const auto join_routes = cw::kernel([](const cw::Cell& cell, cw::In<int, 2> miles) {
    cw::Int best = kNoRoute;
    for (const cw::Int via : cw::range(miles.extent(0))) {
      best = cw::min(best, miles(cell.y, via) + miles(via, cell.x));
    }
    return best;
  });

  const cw::Device device = cw::Device::open();
  const std::vector<int> roads = make_roads();
  cw::Array<int> miles = device.upload(roads, {kTowns, kTowns});
  for (int legs = 1; legs < kTowns; legs *= 2) miles = join_routes(miles);

  const std::vector<int> routes = miles.read();
  const bool right = routes == floyd_warshall(roads);
  std::printf("%s: the longest route is %d miles; Floyd and Warshall's algorithm %s\n",
              device.name().c_str(), std::ranges::max(routes), right ? "agrees" : "DISAGREES");
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "routes: %s\n", error.what());
  return 1;
}
