#pragma once

#include <map>
#include <optional>
#include <vector>

#include "passes/analysis/footprint.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "runtime/call.hpp"
#include "runtime/group/window.hpp"

namespace cellwise::runtime::group {

/// A kernel as a group's members run it for one set of sizes and whole arguments, and what each
/// range of the grid's rows needs.
class SharedKernel {
 public:
  /// It is valid until the next call of this.
  static SharedKernel& of(const Call& call);

  /// Takes the call's arguments, the extents of a folded grid, and those of passes::share_cell.
  const AnyKernel& kernel() const { return *kernel_; }
  /// The same for the same code in every process.
  std::uint64_t fingerprint() const { return fingerprint_; }
  const ir::Function& cell() const { return cell_; }

  /// The grid's axis that is split, and its extent.
  int axis() const { return axis_; }
  std::int64_t rows() const { return extent_along(grid_, axis_); }
  /// The launch's cells along that axis for each row. Past three axes, z holds all the outer ones.
  std::int64_t cells_per_row() const { return cells_per_row_; }
  int cut_axis(int parameter) const { return cut_axes_[parameter]; }
  /// For each parameter.
  const std::vector<Reach>& reach(Rows rows);

  /// What a Variants keeps for this class.
  struct Family;
  SharedKernel(const Call& call, Family& family, ir::Uniforms uniforms);

 private:
  using Boxes = std::vector<std::optional<passes::Box>>;

  Boxes indices(Rows rows) const;
  Reach reach_along(const std::optional<passes::Box>& indices, int parameter, int axis) const;
  void choose_cut_axes();

  ir::Uniforms uniforms_;
  Shape grid_;
  int axis_;
  int launch_axis_;
  std::int64_t cells_per_row_;
  passes::NumberPlan numbers_;
  /// Numbers and checks are settled for the whole launch, so that a share cannot differ from it.
  ir::Function cell_;
  passes::Footprints footprints_;
  std::vector<int> cut_axes_;
  std::optional<AnyKernel> kernel_;
  std::uint64_t fingerprint_ = 0;
  std::map<Rows, std::vector<Reach>> reaches_;
};

}  // namespace cellwise::runtime::group
