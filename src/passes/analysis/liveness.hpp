#pragma once

#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// One flag for each variable of a function.
using VariableSet = std::vector<bool>;

struct Liveness {
  /// For an If or a loop: the variables that may be read later by a cell that skips or leaves the
  /// body, before they are set again.
  ir::ValueMap<VariableSet> beside_body;
  /// For a loop: the variables that a round may read before it sets them.
  ir::ValueMap<VariableSet> read_first;
  /// Each Set whose value nothing reads.
  ir::ValueMap<bool> dead;
};

/// For functions without Exit.
Liveness analyze_liveness(const ir::Function& function);

/// The variables that a block, or one within it, accesses with `op`, each once.
std::vector<int> variables_used(const ir::Function& function, const ir::Block& block, ir::Op op);

}  // namespace cellwise::passes
