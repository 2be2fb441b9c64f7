#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/function.hpp"
#include "ir/targets.hpp"
#include "passes/assumptions.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// A function on its way through the passes, with all else that they may look at.
struct Unit {
  ir::Function function;
  Assumptions assumed;
  ir::Target target = ir::targets::cpu();
  /// Nothing until it has been chosen.
  std::optional<Schedule> schedule;
  /// For cap_loops.
  std::optional<int> loop_cap;
  /// For tile_texels: which of the function's draws to make.
  int draw = 0;
};

/// The function, and then a line for each of the others. docs/compiler-tools.md has the syntax.
std::string print(const Unit& unit);

/// Throws as ir::parse does. `file` is for messages.
Unit parse_unit(std::string_view text, const std::string& file);

}  // namespace cellwise::passes
