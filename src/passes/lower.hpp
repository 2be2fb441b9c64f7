#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"
#include "passes/pass.hpp"

namespace cellwise::passes {

struct Lowered {
  /// A scheduled program or, for the interpreter, the cell function as it came.
  ir::Function program;
  /// The schedule in the form that `lower` takes.
  std::string schedule;
  /// In plain words: what was chosen, and what in the kernel stood in the way.
  std::string explanation;
  /// Other schedules that a tuner might time.
  std::vector<std::string> alternatives;
};

/// The whole way from a cell function without Numbers to what a back end compiles. An empty
/// `schedule` leaves the choice to the cost model.
Lowered lower(const ir::Function& cell, const Assumptions& assumed, const ir::Target& target,
              std::string_view schedule = {}, const Observer& observer = {});

}  // namespace cellwise::passes
