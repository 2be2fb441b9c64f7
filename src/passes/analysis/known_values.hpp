#pragma once

#include <map>
#include <utility>

#include "ir/function.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// What the variables are known to hold at one point of a cell function, for a pass that follows
/// the code as it runs. An Int has a range. Any other type has its bits as a point, or no bounds.
class KnownVariables {
 public:
  /// A plain variable has the index 0.
  ir::Interval get(int variable, ir::Interval index) const;
  void set(int variable, ir::Interval index, ir::Interval value);
  /// Forgets all that a block may assign.
  void forget(const ir::Function& function, const ir::Block& block);
  /// Keeps what also holds on another path to the same point.
  void join(const KnownVariables& other);

 private:
  void forget(int variable);

  std::map<std::pair<int, std::int64_t>, ir::Interval> contents_;
};

/// The same for the result of a pure instruction, from what is known of its operands.
ir::Interval known_result(const ir::Function& function, const ir::Inst& inst,
                          const Assumptions& assumed, const ir::ValueMap<ir::Interval>& known);

}  // namespace cellwise::passes
