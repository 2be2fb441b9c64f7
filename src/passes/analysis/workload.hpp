#pragma once

#include "ir/function.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// What one cell of a launch has to do. For a scheduled program, a cell is a work group.
struct Workload {
  /// In simple instructions, where each loop runs to its bound. A loop without one is a guess.
  double cost = 0;
  /// Some loop's iterations depend on the cell or on data, so the cost may be far from the truth.
  bool is_irregular = false;
};

/// Whether sizes and whole scalars can change the workload.
bool has_loops(const ir::Function& cell);

/// For a function without Numbers.
Workload estimate_workload(const ir::Function& cell, ir::Uniforms uniforms);

}  // namespace cellwise::passes
