#pragma once

#include <array>
#include <cstdint>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// What the choice of a schedule rests on: how a cell in the middle of a typical grid behaves.
struct Profile {
  /// How often a cell loads in each way, by how the address moves from one cell to the next in x.
  struct Loads {
    double contiguous = 0;  ///< By a few numbers at most.
    double transposed = 0;  ///< Far, but by one number along y.
    double by_iterations =
        0;  ///< Far, but by a few numbers from one iteration of the main loop to the next.
    double scattered = 0;  ///< Far, or unpredictably.
    double shared = 0;     ///< Not at all.
  };

  /// The costliest loop that stands at the top level.
  struct Loop {
    /// 0 where there is none.
    double iterations = 0;
    std::int64_t size = 0;
    /// Variables that pass from iteration to iteration.
    int carried = 0;
    /// All the cells of a row compute the same in it.
    bool same_along_row = true;
    /// It takes minima or maxima of floats.
    bool compares = false;
    /// Its iterations may run in any order.
    bool is_reduction = false;
    /// The loads that a whole column shares, and those that a whole row does.
    std::array<int, 2> shared_loads{};
    /// Each iteration reads a new row of an array, across the cells.
    bool walks_down = false;
    /// Each run of four iterations reads whole, aligned quads.
    bool is_aligned = true;
  };

  ir::Extent3 extent{};
  /// In simple instructions: the code, and running it for one cell.
  std::int64_t size = 0;
  double cost = 0;
  Loads loads;
  Loop loop;
  /// Neighbouring cells leave some loop at different times.
  bool loops_diverge = false;
  /// Neighbouring cells take different sides of a large branch.
  bool branches_diverge = false;
  /// A cell loads much of what the cell below it does.
  bool shares_rows = false;
  /// The numbers in a cell's local arrays.
  int local_numbers = 0;

  double cells() const { return 1.0 * extent[0] * extent[1] * extent[2]; }
};

/// For a cell function whose reads have been lowered.
Profile analyze_profile(const ir::Function& function, const Assumptions& assumed);

}  // namespace cellwise::passes
