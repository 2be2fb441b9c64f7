#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ir/form.hpp"
#include "passes/unit.hpp"

namespace cellwise::passes {

struct Pass {
  std::string_view name;
  /// Whether the target and the schedule call for it. Null for always.
  bool (*applies)(const Unit&) = nullptr;
  ir::Form needs;
  ir::Form leaves;
  /// If there are any, it has work only where the function has one of these traits.
  ir::Traits acts_on = 0;
  /// Most passes emit the plain thing, and leave folding and sharing to `simplify`.
  bool then_simplify = true;
  /// Gives the new function. It may change the rest of the unit to match.
  ir::Function (*run)(Unit&) = nullptr;
};

/// In the order in which they first run.
std::span<const Pass> all_passes();

/// Throws an ArgumentError if there is none of this name.
const Pass& find_pass(std::string_view name);

/// Is called after each pass and its clean-up, whether or not the pass had anything to do.
using Observer = std::function<void(std::string_view pass, const Unit&)>;

/// Runs passes on a unit, and has the verifier hold each to the forms that it needs and leaves.
class PassRunner {
 public:
  explicit PassRunner(Unit start, Observer observer = {});

  /// Gives whether the pass ran. Throws an ir::MalformedError if the function is of the wrong form.
  bool run(std::string_view name, bool may_simplify = true);
  /// Goes on with another function.
  void replace(ir::Function function, std::string_view producer);

  Unit unit;

 private:
  void apply(const Pass& pass);

  Observer observer_;
  ir::Traits traits_ = 0;
};

}  // namespace cellwise::passes
