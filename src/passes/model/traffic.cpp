#include "passes/model/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cellwise::passes {
namespace {

/// What a load from an unpredictable address is taken to use of the memory around it.
constexpr double kScatteredRunNumbers = 2;

/// The numbers in each contiguous run that a tile loads.
double run_length(const Profile& profile, const Profile::Work& work, const Tile& tile) {
  const Profile::Access& access = work.access;
  std::array<std::pair<Profile::Stride, double>, 4> steps{
      {{access.along_loop, profile.loops[work.loop].iterations}}};
  for (int axis = 0; axis < 3; ++axis) {
    steps[axis + 1] = {access.strides[axis], tile[axis] + work.spread[axis] - 1};
  }
  double run = access.strides[0] ? 1 : kScatteredRunNumbers;
  for (const auto& [stride, count] : steps) {
    const double size = std::abs(static_cast<double>(stride.value_or(0)));
    if (size > 0 && size <= std::max(access.fields, 2)) run = std::max(run, count * size);
  }
  return std::max<double>(run, access.fields);
}

}  // namespace

double distinct_values(const Profile::Work& work, const Tile& tile) {
  double box = 1;
  double own_box = 1;
  double apart = work.count;
  for (int axis = 0; axis < 3; ++axis) {
    if (!work.varies[axis]) continue;
    box *= work.spread[axis] + tile[axis] - 1;
    own_box *= work.spread[axis];
    apart *= tile[axis];
  }
  // A stencil that is a cross leaves the corners of its box out.
  return std::min(box - (own_box - work.count), apart);
}

double tiles_in_grid(const Profile& profile, const Tile& tile) {
  double tiles = 1;
  for (int axis = 0; axis < 3; ++axis) tiles *= std::ceil(profile.extent[axis] / tile[axis]);
  return tiles;
}

double footprint(const Profile& profile, const Tile& tile, double run_overhead,
                 std::optional<int> packed_axis) {
  Tile inside = tile;
  for (int axis = 0; axis < 3; ++axis)
    inside[axis] = std::min<double>(tile[axis], profile.extent[axis]);
  double total = 0;
  // The work is sorted by loop and not by buffer, and there are few buffers.
  for (int buffer = 0; buffer < std::ssize(profile.array_bytes); ++buffer) {
    double wanted = 0;
    double overhead = 0;
    for (const Profile::Work& work : profile.work) {
      if (work.kind != Profile::Work::Kind::Load || work.access.buffer != buffer) continue;
      const Profile::Loop& loop = profile.loops[work.loop];
      const bool repeats = work.loop != loop.outermost && work.access.along_outermost == 0;
      const double numbers = work.weight * distinct_values(work, inside) * loop.times /
                             (repeats ? profile.loops[loop.outermost].iterations : 1);
      wanted += numbers * work.access.bytes;
      const bool is_packed = packed_axis && work.access.shared_axis == packed_axis;
      if (!is_packed) overhead += numbers / run_length(profile, work, inside) * run_overhead;
    }
    total += std::min(wanted + overhead, profile.array_bytes[buffer]);
  }
  return total;
}

double cache_misses(const Profile& profile, std::span<const Tile> tiles, double capacity,
                    double run_overhead, std::optional<int> packed_axis) {
  double least = std::numeric_limits<double>::infinity();
  for (const Tile& tile : tiles) {
    const double bytes = footprint(profile, tile, run_overhead, packed_axis);
    least = std::min(least, bytes * tiles_in_grid(profile, tile));
    if (bytes > capacity) break;
  }
  return least;
}

double overlapped(std::initializer_list<double> times, double power) {
  double sum = 0;
  for (const double time : times) sum += std::pow(time, power);
  return std::pow(sum, 1 / power);
}

}  // namespace cellwise::passes
