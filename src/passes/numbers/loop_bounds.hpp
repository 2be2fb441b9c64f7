#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "passes/numbers/flow_state.hpp"
#include "passes/numbers/loop_shapes.hpp"

namespace cellwise::passes::numbers {

/// What each variable may hold when a round of a loop begins. One that is only stepped is bounded
/// by its steps and the number of rounds. For the others, the facts grow from sweep to sweep until
/// they settle, by leaps if they are slow to, and are then narrowed again.
class LoopBounds {
 public:
  LoopBounds(const ir::Function& function, FlowState& state);

  /// Makes the state hold for the start of any round.
  void enter(ir::Value value);
  /// Notes the state at the end of a round.
  void leave(ir::Value value);
  /// Whether a sum steps a counter that stays an Int, though nothing bounds it.
  bool is_checked(ir::Value sum) const { return checked_[sum] > 0; }
  bool needs_another_sweep();

 private:
  enum class Phase : std::uint8_t { Growing, Narrowing, GivingUp };

  /// One variable of one loop.
  struct Carry {
    /// At the start of any round, and at the end of one.
    std::optional<Fact> start;
    std::optional<Fact> end;
    int changes = 0;
    bool is_checked = false;
  };

  struct Loop {
    LoopShape shape;
    /// At most this many are begun.
    double rounds = 0;
    std::map<int, Carry> carries;
  };

  /// How a whole variable that is only stepped moves.
  struct Stride {
    Fact per_round;
    /// What its guards allow at the start of a round, and how many rounds that leaves.
    Fact allowed = Fact::any(Fact::Kind::Whole);
    double rounds = kInfinity;
  };

  std::optional<Stride> find_stride(ir::Value loop, const Changes& changes,
                                    const Fact& entry) const;
  bool counts_by_small_constants(const Changes& changes) const;
  void update(Carry& carry, const Changes& changes, const Fact& entry,
              const std::optional<Stride>& stride, double rounds);
  void mark_checked(const Changes& changes, int by);

  const ir::Function& function_;
  FlowState& state_;
  std::map<ir::Value, Loop> loops_;
  /// For a step, how many of the loops around it keep its counter an Int.
  ir::ValueMap<int> checked_;
  Phase phase_ = Phase::Growing;
  /// In this phase.
  int sweeps_ = 0;
  bool changed_ = false;
  bool widened_ = false;
};

}  // namespace cellwise::passes::numbers
