#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "passes/numbers/flow_state.hpp"
#include "passes/numbers/loop_shapes.hpp"

namespace cellwise::passes::numbers {

/// Finds the range of each variable at the start of a loop's iterations. An induction variable is
/// bounded by its steps and the trip count. The other ranges grow from sweep to sweep until they
/// reach a fixed point, with widening if that is slow, and are then narrowed.
class LoopBounds {
 public:
  LoopBounds(const ir::Function& function, FlowState& state);

  /// Sets the state to ranges that hold at the start of every iteration.
  void enter(ir::Value value);
  /// Records the state at the end of an iteration.
  void leave(ir::Value value);
  /// Whether `sum` increments an unbounded counter, which stays an Int and is checked for overflow.
  bool is_checked(ir::Value sum) const { return checked_[sum] > 0; }
  bool needs_another_sweep();

 private:
  enum class Phase : std::uint8_t { Growing, Narrowing, GivingUp };

  /// A loop-carried variable.
  struct CarriedVariable {
    /// Its range at the start of any iteration, and at the end of one.
    std::optional<NumberRange> start;
    std::optional<NumberRange> end;
    int changes = 0;
    bool is_checked = false;
  };

  struct Loop {
    LoopShape shape;
    /// An upper bound on the number of iterations that begin.
    double iterations = 0;
    std::map<int, CarriedVariable> carried;
  };

  /// How an induction variable moves. That is an integer which the loop changes only by Steps.
  struct Induction {
    NumberRange per_iteration;
    /// The range that its guards allow at the start of an iteration, and the trip count that
    /// implies.
    NumberRange allowed = NumberRange::any(NumberRange::Kind::Whole);
    double iterations = kInfinity;
  };

  std::optional<Induction> find_induction(ir::Value loop, const Changes& changes,
                                          const NumberRange& entry) const;
  bool counts_by_small_constants(const Changes& changes) const;
  void update(CarriedVariable& carried, const Changes& changes, const NumberRange& entry,
              const std::optional<Induction>& induction, double iterations);
  void mark_checked(const Changes& changes, int by);

  const ir::Function& function_;
  FlowState& state_;
  std::map<ir::Value, Loop> loops_;
  /// For each increment, how many enclosing loops check its counter for overflow.
  ir::ValueMap<int> checked_;
  Phase phase_ = Phase::Growing;
  /// The number of sweeps in the current phase.
  int sweeps_ = 0;
  bool changed_ = false;
  bool widened_ = false;
};

}  // namespace cellwise::passes::numbers
