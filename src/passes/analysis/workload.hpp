#pragma once

#include "ir/function.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// An estimate of the work in one cell of a launch. For a scheduled program, a cell is a work
/// group.
struct Workload {
  /// Counted in simple instructions, with each loop run to its bound. An unbounded loop is guessed.
  double cost = 0;
  /// Some loop's iterations depend on the cell or on data, so the cost may be far from the truth.
  bool is_irregular = false;
};

/// Whether sizes and whole scalars can change the workload.
bool has_loops(const ir::Function& cell);

/// For a function without Numbers.
Workload estimate_workload(const ir::Function& cell, ir::Uniforms uniforms);

}  // namespace cellwise::passes
