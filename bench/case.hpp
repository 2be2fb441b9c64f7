#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cellwise::bench {

/// Which of the two sizes in workloads.json a device gets.
enum class Scale : std::uint8_t { Cpu, Gpu };

struct Size {
  /// The last index first, as in workloads.json.
  std::vector<int> extents;

  int width() const { return extents.at(0); }
  int height() const { return extents.size() > 1 ? extents[1] : 1; }
  std::size_t count() const { return static_cast<std::size_t>(width()) * height(); }
};

/// A workload, or a variant of one, at one scale.
struct Case {
  std::string name;
  /// The workload that this varies; a workload's own name.
  std::string base;
  std::string kernel_file;
  /// The name of the formula that gives the right results.
  std::string formula;
  /// The kernel sees every array, and the grid, as one row.
  bool flat = false;
  /// The base's C++ lambda takes the place of the kernel file.
  bool lambda = false;

  Size size;
  std::vector<Size> arguments;
  std::map<std::string, int> constants;

  bool is_variant() const { return name != base; }
};

/// Every workload in `folder`, each followed by its variants.
std::vector<Case> load_cases(const std::string& folder, Scale scale);

}  // namespace cellwise::bench
