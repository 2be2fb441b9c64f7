#include "runtime/group/slab.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace cellwise::runtime::group {
namespace {

/// The memory's bytes, in the order that a member keeps them.
std::vector<std::int64_t> addresses_of(const Slab& slab) {
  std::vector<std::int64_t> addresses;
  for (std::int64_t block = 0; block < slab.blocks; ++block) {
    for (std::int64_t at = slab.begin; at < slab.end; ++at)
      addresses.push_back(block * slab.pitch + at % slab.pitch);
  }
  return addresses;
}

TEST(Slabs, SharesTogetherFillAnySlab) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  const auto below = [&](std::int64_t limit) { return static_cast<int>(random() % limit); };
  const std::array<Shape, 4> shapes{Shape{60}, Shape{5, 12}, Shape{3, 4, 5}, Shape{10, 1, 6}};
  for (int round = 0; round < 2000; ++round) {
    const Layout held{shapes[below(4)], {Storage::Int16}};
    const Layout wanted{shapes[below(4)], {Storage::Int16}};
    const int held_axis = below(held.shape.rank());
    const int axis = below(wanted.shape.rank());
    const int first = below(wanted.shape[axis]);
    const Slab to = Slab::of_rows(wanted, axis, {first, first + below(wanted.shape[axis] + 1)});

    std::vector<std::int64_t> arrived(to.bytes(), -1);
    std::int64_t moved = 0;
    const int members = 1 + below(7);
    for (int member = 0; member < members; ++member) {
      const Slab from =
          Slab::of_rows(held, held_axis, share_of(held.shape[held_axis], member, members));
      const std::vector<std::int64_t> addresses = addresses_of(from);
      for (const group::Run& run : overlap(from, to)) {
        std::copy_n(addresses.begin() + run.from, run.bytes, arrived.begin() + run.to);
        moved += run.bytes;
      }
    }
    ASSERT_EQ(arrived, addresses_of(to)) << round;
    ASSERT_EQ(moved, to.bytes()) << round;
  }
}

}  // namespace
}  // namespace cellwise::runtime::group
