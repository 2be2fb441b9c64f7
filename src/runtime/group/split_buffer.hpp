#pragma once

#include <memory>
#include <vector>

#include "runtime/access.hpp"
#include "runtime/group/slab.hpp"

namespace cellwise::runtime::group {

/// What one member has of an array. Every process knows every slab, but only its own members'
/// memory, which carries no faults: those stay with the group's array.
struct Part {
  Slab slab;
  std::shared_ptr<Memory> memory{};
};

/// One part for each member.
using Parts = std::vector<Part>;

struct SplitBuffer final : backends::Buffer {
  /// Each byte is in exactly one. There are none until the array has been written.
  Parts shares;
  /// What the latest calls have fetched in place of the shares, so that the next need not again.
  std::vector<Parts> copies;

  static SplitBuffer& of(const AnyArray& array) {
    return static_cast<SplitBuffer&>(Access::memory(array)->buffer());
  }

  void replace(Parts parts) {
    shares = std::move(parts);
    copies.clear();
  }

  void keep(Parts copy) {
    constexpr std::size_t kMostCopies = 2;
    if (copies.size() == kMostCopies) copies.erase(copies.begin());
    copies.push_back(std::move(copy));
  }
};

}  // namespace cellwise::runtime::group
