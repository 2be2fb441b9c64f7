#pragma once

// JavaScript has one number type, while a GPU has integers and floats. Which one each Number
// becomes depends on its range, and so on the sizes and integer arguments of the launch. So does
// the width of each of Python's integers, which are the Numbers of a function with whole ones.

#include <cstdint>
#include <vector>

#include "ir/function.hpp"
#include "ir/interval.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// How to lower each Number. It omits the ranges behind the decisions, so most launches share a
/// plan.
struct NumberPlan {
  /// One entry for each instruction; empty where there are no Numbers.
  std::vector<std::uint8_t> decisions;

  friend bool operator==(const NumberPlan&, const NumberPlan&) = default;
};

/// Looks only at the uniforms that ir::slot::is_whole names, and not at the region's bounds.
NumberPlan plan_numbers(const ir::Function& cell, const ir::Uniforms& uniforms);

/// One plan for all uniforms in these ranges.
NumberPlan plan_numbers_within(const ir::Function& cell, const std::vector<ir::Interval>& ranges);

/// Whether, for all uniforms in these ranges, `plan` gives the same results as their own plans
/// would. If so, those launches need no planning. The answer is conservative.
bool plan_serves(const ir::Function& cell, const NumberPlan& plan,
                 const std::vector<ir::Interval>& ranges);

/// The function without Numbers. It is right for all uniforms that give this plan. It may hold
/// Fault instructions that `cell` does not.
ir::Function resolve_numbers(const ir::Function& cell, const NumberPlan& plan);

}  // namespace cellwise::passes
