#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cellwise::bench {

/// Each is a folder of kernels, whose sizes are in a JSON file of the same name.
inline constexpr std::array kSets = {"workloads", "everyday", "assorted", "pipelines"};

/// Which of a case's sizes to take. A case with no small size gives its CPU size.
enum class Scale : std::uint8_t { Small, Cpu, Gpu };

struct Size {
  /// The last index first, as in the JSON files.
  std::vector<int> extents;

  int along(std::size_t axis) const { return axis < extents.size() ? extents[axis] : 1; }
  int width() const { return along(0); }
  int height() const { return along(1); }
  int depth() const { return along(2); }
  std::size_t count() const;
};

/// One call in a pipeline.
struct Step {
  std::string kernel_file;
  /// The pipeline's arguments have the first numbers, and each step's result has the next.
  std::vector<std::size_t> arguments;
};

/// A kernel, a variant of one, or a pipeline, at one scale.
struct Case {
  std::string name;
  std::string set;
  /// The case that this varies, or else its own name.
  std::string base;
  std::string kernel_file;
  /// The name of the formula that gives the right results.
  std::string formula;
  /// The kernel sees every array, and the grid, as one row.
  bool flat = false;
  /// The base's C++ lambda takes the place of the kernel file.
  bool lambda = false;
  /// A pipeline has these in place of a kernel file.
  std::vector<Step> steps;
  /// Unless zero, the steps run so many times, each time with the last result as first argument.
  int repeat = 0;

  Size size;
  std::vector<Size> arguments;
  /// The patterns of the arguments that hold indices, by position. The others hold random floats.
  std::map<std::size_t, std::string> indices;
  std::map<std::string, int> constants;

  bool is_variant() const { return name != base; }
  bool is_pipeline() const { return !steps.empty(); }
};

/// Every case in `folder`, set by set, each followed by its variants.
std::vector<Case> load_cases(const std::string& folder, Scale scale);

}  // namespace cellwise::bench
