// Interval analysis in sweeps over the whole function, each of which takes what it knows about a
// loop's later rounds from the sweep before. So nested loops cost no more than loops in a row.

#include <bit>
#include <optional>

#include "passes/numbers/flow_state.hpp"
#include "passes/numbers/loop_shapes.hpp"
#include "passes/numbers/rules.hpp"
#include "passes/resolve_numbers.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace numbers;
using Kind = Fact::Kind;

constexpr int kChangesBeforeWidening = 4;
constexpr int kNarrowingSweeps = 3;
constexpr int kMaxSweeps = 64;
/// With larger steps, a variable that passes 2^31 is more likely a total than a runaway counter.
constexpr int kLargestCounterStep = 256;

Fact range_of(Storage storage) {
  if (storage == Storage::Float32) return Fact::any(Kind::Float);
  if (size_of(storage) == sizeof(std::int32_t)) return Fact::any_int();
  const double count = std::exp2(8.0 * static_cast<double>(size_of(storage)));
  return is_unsigned(storage) ? Fact::whole(0, count - 1) : Fact::whole(-count / 2, count / 2 - 1);
}

Fact up_to(double high) { return Fact::whole(0, high); }

/// The last whole number that is below some value of `bound`, or not above it.
double last_below(const Fact& bound, bool is_strict) {
  if (bound.is_whole()) return bound.high - (is_strict ? 1 : 0);
  return std::floor(Fact::about(Kind::Float, bound.low, bound.high).high);
}

class Planner {
 public:
  Planner(const Function& function, const std::vector<Interval>& ranges)
      : function_(function),
        ranges_(ranges),
        state_(function.insts.size() + function.variables.size()),
        copies_(function),
        checked_(function),
        decisions_(function.insts.size()),
        uses_bits_(contains(function, function.body, Op::WrapToInt) ||
                   contains(function, function.body, Op::Rem)) {
    for (auto& [loop, shape] : find_loop_shapes(function)) loops_[loop].shape = std::move(shape);
  }

  NumberPlan run() {
    for (int sweeps = 1; sweep(); ++sweeps) {
      if (sweeps == kMaxSweeps) phase_ = Phase::GivingUp;
    }
    if (widened_ && phase_ == Phase::Growing) {
      phase_ = Phase::Narrowing;
      for (int sweeps = 0; sweeps < kNarrowingSweeps && sweep();) ++sweeps;
    }
    return {std::move(decisions_)};
  }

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

  /// A value that is what a variable holds, while that keeps this version.
  struct Copy {
    int variable = -1;
    int version = 0;
  };

  int key(int variable) const { return static_cast<int>(function_.insts.size()) + variable; }
  const Fact& fact(Value value) const { return state_[value.index].fact; }
  const Fact& held(int variable) const { return state_[key(variable)].fact; }

  /// Whether it learnt anything about a loop.
  bool sweep() {
    changed_ = false;
    state_.restart();
    block(function_.body);
    return changed_;
  }

  void block(const Block& values) {
    for (const Value value : values) {
      const Inst& inst = function_[value];
      if (inst.op == Op::If) {
        branch(inst);
      } else if (has_body(inst.op)) {
        construct(value);
      } else if (inst.op == Op::Exit) {
        state_.arrive(exits_[inst.operands[0]]);
        state_.reachable = false;
      } else if (inst.op == Op::Set || inst.op == Op::SetAt) {
        assign(inst);
      } else {
        define(value);
      }
    }
  }

  // ---- Values

  void define(Value value) {
    const Inst& inst = function_[value];
    auto [result, method] = rule(value);
    if (result.kind == Kind::Carried && !uses_bits_) result.kind = Kind::Float;
    state_.define(value.index, result);
    decisions_[value.index] =
        Decision{inst.type == kNumber ? result.form() : Form::Float, method}.pack();
    if (inst.op == Op::Get) copies_[value] = {inst.id, state_[key(inst.id)].version};
  }

  Ruling rule(Value value) const {
    const Inst& inst = function_[value];
    if (!is_elementwise(inst.op)) return {source(inst)};
    const Value last = inst.operands.back();
    const Value first = inst.operands[inst.op == Op::Select ? 1 : 0];
    const Type type = function_[last].type;
    if (inst.op == Op::ToNumber) {
      const bool is_unsigned = inst.id == 1 && type == kInt && fact(last).low < 0;
      if (!is_unsigned) return {type == kBool ? up_to(1) : fact(last)};
      return {fact(last).high < 0 ? fact(last) + Fact::whole(0x1p32, 0x1p32) : up_to(kUintMax)};
    }
    if (type == kNumber) return on_numbers(value, first, last);
    if (type == kFloat) return {rule_on_floats(inst.op, fact(first), fact(last))};
    return {rule_on_ints(inst.op, fact(first), fact(last))};
  }

  Ruling on_numbers(Value value, Value first, Value last) const {
    const Op op = function_[value].op;
    if (const Inst& quotient = function_[first]; quotient.op == Op::Div && rounds_quotients(op)) {
      const Ruling exact =
          rule_on_quotient(op, fact(quotient.operands[0]), fact(quotient.operands[1]));
      if (exact.method != Method::Real) return exact;
    }
    Ruling ruling = rule_on_numbers(op, fact(first), fact(last));
    Fact& result = ruling.fact;
    if (op == Op::Mul && first == last && (result.is_whole() || result.is_bounded())) {
      result = within(result, 0, kInfinity);
    }
    if (checked_[value] > 0 && fact(first).fits_int() && fact(last).fits_int() &&
        !result.fits_int()) {
      return {within(result, kIntMin, kIntMax), Method::Checked};
    }
    return ruling;
  }

  Fact uniform(int index) const {
    const auto [low, high] = ranges_[index];
    return Fact::whole(static_cast<double>(low), static_cast<double>(high));
  }

  Fact source(const Inst& inst) const {
    const auto exactly = [](double number) { return Fact::whole(number, number); };
    if (inst.type == kNumber) return held(inst.id);
    if (inst.type == kFloat) {
      const double number = std::bit_cast<float>(inst.id);
      const bool is_known = inst.op == Op::Constant && std::isfinite(number);
      return is_known ? Fact{Kind::Float, number, number} : Fact::any(Kind::Float);
    }
    switch (inst.op) {
      case Op::Constant: return exactly(inst.id);
      case Op::Cell: return up_to(std::max(uniform(slot::kSize + inst.id).high - 1, 0.0));
      case Op::Read: return range_of(function_.parameters[inst.id].element.storage);
      case Op::Uniform:
        return slot::is_whole(function_, inst.id) ? uniform(inst.id) : Fact::any_int();
      default: return Fact::any_int();
    }
  }

  void assign(const Inst& inst) {
    if (function_.variables[inst.id].type != kNumber) return;
    const Value stored = inst.operands.back();
    state_.assign(key(inst.id),
                  inst.op == Op::Set ? fact(stored) : join(held(inst.id), fact(stored)));
    if (inst.op == Op::Set) copies_[stored] = {inst.id, state_[key(inst.id)].version};
  }

  // ---- Branches

  void branch(const Inst& inst) {
    FlowState::Meeting after = state_.fork();
    const bool reachable = state_.reachable;
    for (const bool outcome : {true, false}) {
      state_.rewind(after);
      state_.reachable = reachable;
      for (const auto [op, left, right] : implied_relations(function_, inst.operands[0], outcome)) {
        const Fact left_before = fact(left);
        refine(left, op, fact(right), true);
        refine(right, op, left_before, false);
      }
      block(outcome ? inst.body : inst.otherwise);
      state_.arrive(after);
    }
    state_.meet(after);
  }

  void refine(Value value, Op op, const Fact& other, bool is_left) {
    Fact known = fact(value);
    if (!known.is_whole()) return;
    if (op != Op::Ne) {
      const Fact mirrored{other.kind, -other.high, -other.low};
      known =
          within(known, !is_left || op == Op::Eq ? -last_below(mirrored, op == Op::Lt) : -kInfinity,
                 is_left || op == Op::Eq ? last_below(other, op == Op::Lt) : kInfinity);
    } else if (other.is_whole() && other.is_point()) {
      known = within(known, known.low + (known.low == other.low ? 1 : 0),
                     known.high - (known.high == other.low ? 1 : 0));
      known.nonzero = known.nonzero || (other.low == 0 && !known.excludes_zero());
    }
    if (known == fact(value)) return;
    state_.refine(value.index, known);
    const auto [variable, version] = copies_[value];
    if (variable >= 0 && state_[key(variable)].version == version && held(variable).is_whole()) {
      Fact both = within(held(variable), known.low, known.high);
      both.nonzero = both.nonzero || known.nonzero;
      state_.refine(key(variable), both);
    }
  }

  // ---- Loops

  void construct(Value value) {
    const Inst& inst = function_[value];
    Loop* loop = is_loop(inst.op) ? &loops_[value] : nullptr;
    if (loop != nullptr) enter(value, *loop);
    FlowState::Meeting& after = exits_[value] = state_.fork();
    if (inst.op == Op::For) state_.arrive(after);
    block(inst.body);
    if (loop != nullptr) {
      leave(*loop);
    } else {
      state_.arrive(after);
    }
    state_.meet(after);
  }

  void enter(Value value, Loop& loop) {
    double rounds = kInfinity;
    if (const Inst& inst = function_[value]; inst.op == Op::For) {
      rounds = std::max(fact(inst.operands[0]).high, 1.0);
      state_.define(value.index, up_to(rounds - 1));
    }
    std::vector<std::optional<Stride>> strides;
    for (const auto& [variable, changes] : loop.shape.variables) {
      const auto& stride = strides.emplace_back(find_stride(value, changes, held(variable)));
      if (stride) rounds = std::min(rounds, stride->rounds);
    }
    changed_ = std::exchange(loop.rounds, rounds) != rounds || changed_;
    for (std::size_t i = 0; const auto& [variable, changes] : loop.shape.variables) {
      Carry& carry = loop.carries[variable];
      const Carry before = carry;
      update(carry, changes, held(variable), strides[i++], rounds);
      changed_ = changed_ || carry.start != before.start || carry.is_checked != before.is_checked;
      if (carry.is_checked) mark_checked(changes, 1);
      state_.assign(key(variable), *carry.start);
    }
  }

  void leave(Loop& loop) {
    for (const auto& [variable, changes] : loop.shape.variables) {
      Carry& carry = loop.carries[variable];
      carry.end = state_.reachable ? std::optional(held(variable)) : std::nullopt;
      if (carry.is_checked) mark_checked(changes, -1);
    }
  }

  void mark_checked(const Changes& changes, int by) {
    for (const Step& step : changes.steps) checked_[step.sum] += by;
  }

  /// How a whole variable that is only stepped moves.
  struct Stride {
    Fact per_round;
    /// What its guards allow at the start of a round, and how many rounds that leaves.
    Fact allowed = Fact::any(Kind::Whole);
    double rounds = kInfinity;
  };

  std::optional<Stride> find_stride(Value loop, const Changes& changes, const Fact& entry) const {
    if (!changes.only_steps || !entry.is_whole()) return std::nullopt;
    Stride stride;
    Fact directions;
    for (const Step& step : changes.steps) {
      if (!fact(step.amount).is_whole()) return std::nullopt;
      Fact amount = step.subtracts ? -fact(step.amount) : fact(step.amount);
      directions = join(directions, amount);
      if (step.loop != loop || !step.is_certain) amount = join(amount, {});
      for (Value inner = step.loop; inner != loop; inner = loops_.at(inner).shape.outer) {
        amount = amount * up_to(loops_.at(inner).rounds);
      }
      stride.per_round = stride.per_round + amount;
    }
    for (const Guard& guard : changes.guards) {
      // A lower bound is an upper bound of the negated variable.
      const auto upward = [&](const Fact& each) {
        return guard.is_upper ? each : Fact{each.kind, -each.high, -each.low};
      };
      if (upward(directions).low < 0) continue;
      const Fact bound = upward(fact(guard.bound));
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

  bool counts_by_small_constants(const Changes& changes) const {
    return std::ranges::all_of(changes.steps, [&](const Step& step) {
      const Inst& amount = function_[step.amount];
      return amount.op == Op::ToNumber && fact(step.amount).magnitude() <= kLargestCounterStep &&
             function_[amount.operands[0]].op == Op::Constant;
    });
  }

  void update(Carry& carry, const Changes& changes, const Fact& entry,
              const std::optional<Stride>& stride, double rounds) {
    if (phase_ == Phase::GivingUp) {
      carry = {.start = Fact::any(Kind::Mixed)};
      return;
    }
    Fact next = join(entry, carry.end.value_or(entry));
    if (stride) {
      const Fact growth = stride->per_round * up_to(rounds - 1);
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

  const Function& function_;
  const std::vector<Interval>& ranges_;
  FlowState state_;
  ValueMap<Copy> copies_;
  /// For a step, how many of the loops that are being swept keep its counter an Int.
  ValueMap<int> checked_;
  std::map<Value, Loop> loops_;
  std::map<Value, FlowState::Meeting> exits_;
  std::vector<std::uint8_t> decisions_;
  /// Whether anything could tell Carried from Float.
  bool uses_bits_;
  Phase phase_ = Phase::Growing;
  bool changed_ = false;
  bool widened_ = false;
};

/// Whether narrower ranges could lead to no decision with other results.
bool is_final(const Inst& inst, Decision decision) {
  const auto [form, method] = decision;
  if (form != Form::Float && form != Form::Int) return false;
  if (inst.op == Op::Div) return method == Method::Real;
  const bool rounds = inst.op >= Op::Floor && inst.op <= Op::Round && inst.type == kNumber;
  if (rounds && form == Form::Float) return false;
  return method == Method::Real || method == Method::Natural || method == Method::Signed ||
         method == Method::Checked;
}

}  // namespace

NumberPlan plan_numbers(const Function& cell, const Uniforms& uniforms) {
  if (!contains(cell, cell.body, Op::ToNumber)) return {};
  std::vector<Interval> points(uniforms.size());
  std::ranges::transform(uniforms, points.begin(), Interval::point);
  return Planner(cell, points).run();
}

bool plan_serves(const Function& cell, const NumberPlan& plan,
                 const std::vector<Interval>& ranges) {
  for (std::size_t i = 0; i < plan.decisions.size(); ++i) {
    if (!is_final(cell.insts[i], Decision::unpack(plan.decisions[i]))) return false;
  }
  return plan.decisions.empty() || Planner(cell, ranges).run() == plan;
}

}  // namespace cellwise::passes
