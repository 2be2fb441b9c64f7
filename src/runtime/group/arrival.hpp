#pragma once

#include <memory>
#include <vector>

#include "runtime/group/split_buffer.hpp"

namespace cellwise::runtime::group {

/// Where the bytes of one fetch come together: in a member's memory, or on the host.
class Arrival {
 public:
  Arrival() = default;
  /// On the host.
  explicit Arrival(const Slab& slab);
  /// `runs` has each member's, of which `own` is this one. A GPU copies its own runs itself where
  /// it can. It then takes them out of the list, and has the others lie closer together on the
  /// host.
  Arrival(const Slab& slab, const Device& member, const Parts& shares, int own,
          std::vector<std::vector<Run>>& runs);

  /// The runs count from here.
  std::byte* start() { return start_; }
  /// Call it once they are all in place.
  void finish();

  const std::shared_ptr<Memory>& memory() const { return memory_; }
  std::vector<std::byte> take_bytes() { return std::move(on_host_); }

 private:
  /// The same words of each block of the slab.
  struct Columns {
    std::int64_t first = 0;
    std::int64_t count = 0;
    /// If it is empty, they come next on the host.
    AnyArray source{};
  };

  bool plan_columns(const Parts& shares, int own, std::vector<std::vector<Run>>& runs);

  Slab slab_;
  std::shared_ptr<Memory> memory_;
  std::vector<std::byte> on_host_;
  std::byte* start_ = nullptr;
  std::vector<Columns> columns_;
};

}  // namespace cellwise::runtime::group
