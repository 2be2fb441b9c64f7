#include "passes/numbers/loop_bounds.hpp"

#include <utility>
#include <vector>

namespace cellwise::passes::numbers {
namespace {

using namespace ir;
using Kind = Fact::Kind;

constexpr int kChangesBeforeWidening = 4;
constexpr int kNarrowingSweeps = 3;
constexpr int kMaxSweeps = 64;
/// With larger steps, a variable that passes 2^31 is more likely a total than a runaway counter.
constexpr int kLargestCounterStep = 256;

}  // namespace

LoopBounds::LoopBounds(const Function& function, FlowState& state)
    : function_(function), state_(state), checked_(function) {
  for (auto& [loop, shape] : find_loop_shapes(function)) loops_[loop].shape = std::move(shape);
}

bool LoopBounds::needs_another_sweep() {
  const bool changed = std::exchange(changed_, false);
  ++sweeps_;
  if (phase_ == Phase::Narrowing) return changed && sweeps_ < kNarrowingSweeps;
  if (changed) {
    if (sweeps_ == kMaxSweeps) phase_ = Phase::GivingUp;
    return true;
  }
  if (!widened_ || phase_ == Phase::GivingUp) return false;
  phase_ = Phase::Narrowing;
  sweeps_ = 0;
  return true;
}

void LoopBounds::enter(Value value) {
  Loop& loop = loops_.at(value);
  double rounds = kInfinity;
  if (const Inst& inst = function_[value]; inst.op == Op::For) {
    rounds = std::max(state_.of(inst.operands[0]).high, 1.0);
    state_.define(value.index, Fact::up_to(rounds - 1));
  }
  std::vector<std::optional<Stride>> strides;
  for (const auto& [variable, changes] : loop.shape.variables) {
    const auto& stride =
        strides.emplace_back(find_stride(value, changes, state_.held_by(variable)));
    if (stride) rounds = std::min(rounds, stride->rounds);
  }
  changed_ = std::exchange(loop.rounds, rounds) != rounds || changed_;
  for (std::size_t i = 0; const auto& [variable, changes] : loop.shape.variables) {
    Carry& carry = loop.carries[variable];
    const Carry before = carry;
    update(carry, changes, state_.held_by(variable), strides[i++], rounds);
    changed_ = changed_ || carry.start != before.start || carry.is_checked != before.is_checked;
    if (carry.is_checked) mark_checked(changes, 1);
    state_.assign(state_.key_of(variable), *carry.start);
  }
}

void LoopBounds::leave(Value value) {
  Loop& loop = loops_.at(value);
  for (const auto& [variable, changes] : loop.shape.variables) {
    Carry& carry = loop.carries[variable];
    carry.end = state_.reachable ? std::optional(state_.held_by(variable)) : std::nullopt;
    if (carry.is_checked) mark_checked(changes, -1);
  }
}

void LoopBounds::mark_checked(const Changes& changes, int by) {
  for (const Step& step : changes.steps) checked_[step.sum] += by;
}

std::optional<LoopBounds::Stride> LoopBounds::find_stride(Value loop, const Changes& changes,
                                                          const Fact& entry) const {
  if (!changes.only_steps || !entry.is_whole()) return std::nullopt;
  Stride stride;
  Fact directions;
  for (const Step& step : changes.steps) {
    if (!state_.of(step.amount).is_whole()) return std::nullopt;
    Fact amount = step.subtracts ? -state_.of(step.amount) : state_.of(step.amount);
    directions = join(directions, amount);
    if (step.loop != loop || !step.is_certain) amount = join(amount, {});
    for (Value inner = step.loop; inner != loop; inner = loops_.at(inner).shape.outer) {
      amount = amount * Fact::up_to(loops_.at(inner).rounds);
    }
    stride.per_round = stride.per_round + amount;
  }
  for (const Guard& guard : changes.guards) {
    // A lower bound is an upper bound of the negated variable.
    const auto upward = [&](const Fact& each) { return guard.is_upper ? each : each.negated(); };
    if (upward(directions).low < 0) continue;
    const Fact bound = upward(state_.of(guard.bound));
    const Fact pace = upward(stride.per_round);
    // `!==` stops only a counter that cannot miss its bound.
    const bool cannot_miss = bound.is_whole() && bound.is_point() && pace.lies_in(1, 1) &&
                             upward(entry).high <= bound.low - (guard.precedes_steps ? 0 : 1);
    if (guard.op == Op::Ne && !cannot_miss) continue;
    const double last = last_below(bound, guard.op != Op::Le);
    const Fact allowed =
        upward(Fact::whole(-kInfinity, std::max(upward(entry).high, last + pace.high)));
    stride.allowed = within(stride.allowed, allowed.low, allowed.high);
    if (pace.low <= 0) continue;
    const double completed = std::floor((last - upward(entry).low) / pace.low) + 1;
    stride.rounds = std::min(stride.rounds, std::max(completed, 0.0) + 1);
  }
  return stride;
}

bool LoopBounds::counts_by_small_constants(const Changes& changes) const {
  return std::ranges::all_of(changes.steps, [&](const Step& step) {
    const Inst& amount = function_[step.amount];
    return amount.op == Op::ToNumber && state_.of(step.amount).magnitude() <= kLargestCounterStep &&
           function_[amount.operands[0]].op == Op::Constant;
  });
}

void LoopBounds::update(Carry& carry, const Changes& changes, const Fact& entry,
                        const std::optional<Stride>& stride, double rounds) {
  if (phase_ == Phase::GivingUp) {
    carry = {.start = Fact::any(Kind::Mixed)};
    return;
  }
  Fact next = join(entry, carry.end.value_or(entry));
  if (stride) {
    const Fact growth = stride->per_round * Fact::up_to(rounds - 1);
    const Fact reach = within(entry + growth, stride->allowed.low, stride->allowed.high);
    next = reach.fits_int() || !next.is_whole() ? reach : within(next, reach.low, reach.high);
    carry.is_checked = carry.is_checked || (!reach.fits_int() && growth.is_large() &&
                                            counts_by_small_constants(changes));
  }
  carry.is_checked = carry.is_checked && stride && entry.fits_int();

  const Fact before = carry.start.value_or(next);
  if (phase_ == Phase::Narrowing) {
    next = before.is_whole() && next.is_whole() ? within(before, next.low, next.high) : before;
  } else {
    next = join(before, next);
    if (!next.is_whole()) {
      next = Fact::any(next.kind);
    } else if (next != before && ++carry.changes > kChangesBeforeWidening) {
      next = widen(before, next);
      widened_ = true;
    }
  }
  carry.start = carry.is_checked && next.is_whole() ? within(next, kIntMin, kIntMax) : next;
}

}  // namespace cellwise::passes::numbers
