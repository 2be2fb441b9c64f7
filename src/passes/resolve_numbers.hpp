#pragma once

// JavaScript has one kind of number and a GPU has two. Which one each Number becomes depends on its
// range, and so on the sizes and whole scalars of the launch.

#include <cstdint>
#include <vector>

#include "ir/function.hpp"
#include "ir/interval.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {

/// Only decisions, and none of the ranges behind them, so that most launches share one plan.
struct NumberPlan {
  /// One entry for each instruction; empty where there are no Numbers.
  std::vector<std::uint8_t> decisions;

  friend bool operator==(const NumberPlan&, const NumberPlan&) = default;
};

/// Looks only at the uniforms that ir::slot::is_whole names, and not at the region's bounds.
NumberPlan plan_numbers(const ir::Function& cell, const ir::Uniforms& uniforms);

/// One plan for all uniforms in these ranges.
NumberPlan plan_numbers_within(const ir::Function& cell, const std::vector<ir::Interval>& ranges);

/// Whether the plan gives, for all uniforms in these ranges, the results of their own plans, so
/// that a launch need not be planned. It says no where in doubt.
bool plan_serves(const ir::Function& cell, const NumberPlan& plan,
                 const std::vector<ir::Interval>& ranges);

/// The function without Numbers. It is right for all uniforms that give this plan. It may hold
/// Fault instructions that `cell` does not.
ir::Function resolve_numbers(const ir::Function& cell, const NumberPlan& plan);

}  // namespace cellwise::passes
