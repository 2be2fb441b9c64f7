#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/pipeline/tile_group.hpp"

namespace cellwise::runtime {

/// Runs a group tile by tile, with each core taking the next tile when it has finished one.
class TiledLaunch {
 public:
  TiledLaunch(TileGroup group, const Tiling& tiling);

  /// What each core needs for its windows.
  std::size_t window_bytes() const { return offsets_.back(); }

  /// Takes the group's operands, and gives the arrays that escape. The first call compiles.
  Arrays run(std::span<const Argument> operands);

 private:
  class Worker;

  /// Where the first element of a member's outputs lies in its grid.
  ir::Extent3 origin_of(int member, const TileGroup::Regions& regions) const;
  /// Sets the uniforms that differ from the member's own launch.
  void place(int index, const TileGroup::Regions& regions, ir::Uniforms& uniforms) const;
  std::vector<int> windows_read_by(int member) const;
  void compile_members();

  /// First, since the code must not outlive it.
  std::shared_ptr<DeviceState> device_;
  TileGroup group_;
  Tiling tiling_;
  std::vector<TileGroup::Regions> tiles_;
  std::vector<ir::Extent3> windows_;
  /// Where each buffer begins in a core's memory, and where the last ends.
  std::vector<std::size_t> offsets_{0};

  std::mutex mutex_;
  /// For each member. Null if no tile needs it.
  std::vector<std::shared_ptr<const Compiled>> code_;
};

}  // namespace cellwise::runtime
