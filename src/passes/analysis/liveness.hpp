#pragma once

#include <algorithm>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// Indices of variables, sorted.
using VariableSet = std::vector<int>;

inline bool holds(const VariableSet& set, int variable) {
  return std::ranges::binary_search(set, variable);
}

/// Liveness of variables. The sets of a construct cover only the variables that it accesses, so
/// their size does not grow with the whole function.
struct Liveness {
  /// For an If or a loop: the variables that may be read later by a cell that skips or leaves the
  /// body, before they are set again.
  ir::ValueMap<VariableSet> beside_body;
  /// For a loop: the variables that an iteration may read before it sets them.
  ir::ValueMap<VariableSet> read_first;
  /// Each Set whose value nothing reads.
  ir::ValueMap<bool> dead;
};

/// For functions without Exit.
Liveness analyze_liveness(const ir::Function& function);

/// The variables that a block, or one within it, accesses with `op`, each once.
VariableSet variables_used(const ir::Function& function, const ir::Block& block, ir::Op op);

}  // namespace cellwise::passes
