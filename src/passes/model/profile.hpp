#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/matrix/products.hpp"

namespace cellwise::passes {

/// What the cost models know of a kernel: how a cell in the middle of a typical grid behaves.
struct Profile {
  /// In numbers. Nothing where an address moves unpredictably.
  using Stride = std::optional<std::int32_t>;

  /// The first stands for the code outside all loops.
  struct Loop {
    int parent = 0;
    /// The loop at the top level that is or holds this one.
    int outermost = 0;
    double iterations = 1;
    /// How often a cell runs the body.
    double times = 1;
    /// Of the body, with nested loops counted once.
    std::int64_t size = 0;
    bool is_innermost = true;
    /// Its machine code has a branch, above which the loads of a later iteration cannot move.
    bool has_branch = false;
    /// Its iterations may be dealt out among parts; see find_divisible_loops.
    bool is_reduction = false;
    /// The longest chain of dependent instructions from one iteration to the next, or through the
    /// code outside loops.
    double chain = 0;
    /// The axes along which cells leave it at different times, and those along which they would but
    /// for even_out_loops.
    std::array<bool, 3> diverges{};
    std::array<bool, 3> is_uneven{};
  };

  struct Access {
    int buffer = 0;
    int bytes = 4;
    /// From cell to cell, and from one iteration to the next of its own and of the outermost loop.
    std::array<Stride, 3> strides{};
    Stride along_loop = 0;
    Stride along_outermost = 0;
    /// From lane to lane, where those are parts.
    Stride along_parts = 0;
    /// How many loads differ from this one only by a small constant, as the fields of a record do.
    int fields = 1;
    /// It could be staged, as a load that every row shares (0) or that every column does (1).
    std::optional<int> shared_axis;

    auto operator<=>(const Access&) const = default;
  };

  /// Instructions that are alike to the models.
  struct Work {
    enum class Kind : std::uint8_t {
      Arithmetic,
      Index,    ///< Integer arithmetic that is linear in the cell, and so stays scalar.
      Load,     ///< Or any access to a written parameter.
      Carried,  ///< A variable that passes from one iteration to the next.
    };

    Kind kind = Kind::Arithmetic;
    int loop = 0;
    std::array<bool, 3> varies{};
    /// As in a ShiftClass.
    int count = 1;
    ir::Extent3 spread{1, 1, 1};
    Access access;
    /// The simple instructions that one value takes, summed over all such classes.
    double weight = 0;
  };

  ir::Extent3 extent{};
  std::vector<Loop> loops;
  std::vector<Work> work;
  /// The size of each buffer's array.
  std::vector<double> array_bytes;
  int output_bytes = 0;
  int output_numbers = 0;
  bool yields_doubles = false;
  /// In simple instructions: the code, and running it for one cell.
  std::int64_t size = 0;
  double cost = 0;
  /// Neighbouring cells take different sides of a large branch.
  bool branches_diverge = false;
  /// The numbers in a cell's local arrays.
  int local_numbers = 0;

  /// What matrix units could take over.
  struct Matrices {
    Products products;
    /// For each of those loops: its iterations, and the cost of one without its inner product.
    std::vector<double> iterations;
    std::vector<double> costs;
    /// Of all the rest of a cell.
    double other_cost = 0;
  };
  std::optional<Matrices> matrices;

  double cells() const { return 1.0 * extent[0] * extent[1] * extent[2]; }
  /// Whether split_reductions would deal out the iterations of a loop, or of one around it.
  bool is_split(int loop) const {
    return loop != 0 && (loops[loop].is_reduction || is_split(loops[loop].parent));
  }
  bool has_reduction() const { return std::ranges::any_of(loops, &Loop::is_reduction); }
  bool loops_diverge() const {
    return std::ranges::any_of(
        loops, [](const Loop& loop) { return loop.diverges[0] || loop.diverges[1]; });
  }
  /// The loads that could be staged along an axis, in the loop that has most of them.
  int shared_loads(int axis) const;
  /// The most loops at the top level that load from one array, and at least 1.
  int passes_over_an_array() const;
  /// Whether cells that are neighbours along an axis have any work in common.
  bool shares_along(int axis) const;
};

/// For a cell function whose reads have been lowered.
Profile analyze_profile(const ir::Function& function, const Assumptions& assumed,
                        const ir::Target& target);

}  // namespace cellwise::passes
