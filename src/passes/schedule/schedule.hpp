#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cellwise::passes {

/// How many numbers a shader loads or stores at once.
constexpr int kQuad = 4;

/// How the cells of a grid are dealt out. No schedule changes a result, but for the order of sums.
struct Schedule {
  /// Along x, y and z: the cells that one thread computes together.
  std::array<int, 3> block{1, 1, 1};
  /// Along x and y: the blocks of a work group. On the CPU one core runs them in turn.
  std::array<int, 2> group{1, 1};
  /// Shaders: how many neighbours along the lane axis go to one thread. 4 allows vector loads.
  int run = 1;
  /// The axis along which the lanes of a vector, or successive threads, lie: x, y or the parts.
  int lane_axis = 0;
  /// The lanes or threads that share each long sum.
  int parts = 1;
  /// The iterations of a loop whose shared loads are staged at a time. The CPU stages all or none.
  int stage = 0;
  /// The iterations of an inner loop that are written out.
  int unroll = 1;
  /// The axis, y or z, whose cells are the rows of products on matrix units. It is 0 for none.
  int matrix_axis = 0;
  /// Whether shared work may move to earlier launches. The other fields are of the last launch.
  bool may_split = true;

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

/// Such as `block=8x8 group=16x16 run=4 stage=16`. Fields at their defaults are left out.
std::string print(const Schedule& schedule);

/// Throws an ArgumentError for anything else than what `print` might give.
Schedule parse_schedule(std::string_view text);

}  // namespace cellwise::passes
