#pragma once

#include <map>
#include <vector>

#include "ir/target.hpp"
#include "passes/analysis/reductions.hpp"

namespace cellwise::passes {

/// A For whose iterations can be dealt out among parts: a reduction, or a loop that carries no
/// variable and stores to successive addresses or contributes to accumulators. The addresses and
/// tests below can be computed ahead for any iteration.
struct DivisibleLoop {
  /// Two addresses in one buffer. Only a launch shows whether different iterations meet there.
  struct Hazard {
    ir::Value stored;
    ir::Value other;
    /// If not, it moves as the first does.
    bool other_is_fixed = false;
  };
  /// A part of a store's mask that holds throughout if it does at both ends, and `index` does not
  /// wrap.
  struct Test {
    ir::Value condition;
    /// The operand that moves, by 1 or -1 an iteration, if one does.
    ir::Value index;
    bool rises = true;
  };

  Accumulators sums;
  bool stores = false;
  std::vector<Hazard> hazards;
  std::vector<Test> tests;
  /// The loads and stores whose masks consist of those tests.
  ir::Block tested;
};

/// The outermost such loops of a block. Threads repeat all that they do not divide, so they take
/// no loop that stores, and meet at barriers, so they take reductions only at the top level.
std::map<ir::Value, DivisibleLoop> find_divisible_loops(const ir::Function& function,
                                                        const ir::Block& block,
                                                        const ir::Target& target);

}  // namespace cellwise::passes
