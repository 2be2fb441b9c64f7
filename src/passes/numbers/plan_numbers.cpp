// Interval analysis in sweeps over the whole function, each of which takes what it knows about a
// loop's later rounds from the sweep before. So nested loops cost no more than loops in a row.

#include <bit>
#include <map>

#include "passes/numbers/flow_state.hpp"
#include "passes/numbers/loop_bounds.hpp"
#include "passes/numbers/rules.hpp"
#include "passes/numbers/wide_uses.hpp"
#include "passes/resolve_numbers.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace numbers;
using Kind = Fact::Kind;

Fact fact_of(Storage storage) {
  if (storage == Storage::Float32) return Fact::any(Kind::Float);
  if (size_of(storage) == sizeof(std::int32_t)) return Fact::any_int();
  const auto [low, high] = range_of(storage);
  return Fact::whole(static_cast<double>(low), static_cast<double>(high));
}

class Planner {
 public:
  Planner(const Function& function, const std::vector<Interval>& ranges)
      : function_(function),
        ranges_(ranges),
        state_(function),
        loops_(function, state_),
        copies_(function),
        decisions_(function.insts.size()),
        wide_(find_wide_uses(function)),
        uses_bits_(contains(function, function.body, Op::WrapToInt) ||
                   contains(function, function.body, Op::Rem)) {}

  NumberPlan run() {
    do {
      state_.restart();
      block(function_.body);
    } while (loops_.needs_another_sweep());
    return {std::move(decisions_)};
  }

 private:
  /// A value that is what a variable holds, while that keeps this version.
  struct Copy {
    int variable = -1;
    int version = 0;
  };

  const Fact& fact(Value value) const { return state_.of(value); }
  const Fact& held(int variable) const { return state_.held_by(variable); }
  int key(int variable) const { return state_.key_of(variable); }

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
        Decision{inst.type == kNumber ? result.form() : Representation::Float, method}.pack();
    if (inst.op == Op::Get)
      copies_[value] = {inst.variable(), state_[key(inst.variable())].version};
  }

  Ruling rule(Value value) const {
    const Inst& inst = function_[value];
    if (!is_elementwise(inst.op)) return {source(inst)};
    const Value last = inst.operands.back();
    const Value first = inst.operands[inst.op == Op::Select ? 1 : 0];
    const Type type = function_[last].type;
    if (inst.op == Op::ToNumber) {
      const bool is_unsigned = inst.is_unsigned() && fact(last).low < 0;
      if (!is_unsigned) return {type == kBool ? Fact::up_to(1) : fact(last)};
      return {fact(last).high < 0 ? fact(last) + Fact::whole(0x1p32, 0x1p32)
                                  : Fact::up_to(kUintMax)};
    }
    if (inst.op == Op::SumToNumber) return {wide_number(inst)};
    if (type == kNumber) return on_numbers(value, first, last);
    if (type == kFloat32) return {rule_on_floats(inst.op, fact(first), fact(last))};
    return {rule_on_ints(inst.op, fact(first), fact(last))};
  }

  Fact wide_number(const Inst& inst) const {
    const Fact& nearest = fact(inst.operands[0]);
    if (!wide_.need_bits) return nearest;
    // The plan of a launch does not look at its floats.
    if (!nearest.is_point()) return Fact::any(Kind::Mixed);
    double sum = 0;
    for (const Value part : inst.operands) sum += fact(part).low;
    return Fact::whole(sum, sum);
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
    if (wide_.cancels[value] && result.may_be_exact() && (op == Op::Add || op == Op::Sub)) {
      ruling.method = Method::Corrected;
    }
    if (loops_.is_checked(value) && fact(first).fits_int() && fact(last).fits_int() &&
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
    if (inst.type == kNumber) return held(inst.variable());
    if (inst.type.is_float()) {
      const bool is_known = inst.op == Op::Constant && std::isfinite(inst.float32());
      return is_known ? Fact{Kind::Float, inst.float32(), inst.float32()} : Fact::any(Kind::Float);
    }
    if (inst.op == Op::Constant) return exactly(static_cast<double>(inst.bits()));
    if (inst.op == Op::Read) return fact_of(function_.parameters[inst.parameter()].element.storage);
    if (inst.op == Op::Cell) {
      return Fact::up_to(std::max(uniform(slot::kSize + inst.axis()).high - 1, 0.0));
    }
    const bool is_assumed = inst.op == Op::Uniform && slot::is_whole(function_, inst.slot());
    return is_assumed ? uniform(inst.slot()) : Fact::any_int();
  }

  void assign(const Inst& inst) {
    if (function_.variables[inst.variable()].type != kNumber) return;
    const Value stored = inst.operands.back();
    state_.assign(key(inst.variable()),
                  inst.op == Op::Set ? fact(stored) : join(held(inst.variable()), fact(stored)));
    if (inst.op == Op::Set)
      copies_[stored] = {inst.variable(), state_[key(inst.variable())].version};
  }

  // ---- Control flow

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
      const Fact mirrored = other.negated();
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

  void construct(Value value) {
    const Inst& inst = function_[value];
    if (is_loop(inst.op)) loops_.enter(value);
    FlowState::Meeting& after = exits_[value] = state_.fork();
    if (inst.op == Op::For) state_.arrive(after);
    block(inst.body);
    if (is_loop(inst.op)) {
      loops_.leave(value);
    } else {
      state_.arrive(after);
    }
    state_.meet(after);
  }

  const Function& function_;
  const std::vector<Interval>& ranges_;
  FlowState state_;
  LoopBounds loops_;
  ValueMap<Copy> copies_;
  std::map<Value, FlowState::Meeting> exits_;
  std::vector<std::uint8_t> decisions_;
  WideUses wide_;
  /// Whether anything could tell Carried from Float.
  bool uses_bits_;
};

/// Whether narrower ranges could lead to no decision with other results.
bool is_final(const Inst& inst, Decision decision) {
  const auto [form, method] = decision;
  if (form != Representation::Float && form != Representation::Int) return false;
  if (inst.op == Op::Div) return method == Method::Real;
  const bool rounds = inst.type == kNumber && (inst.op == Op::Floor || inst.op == Op::Ceil ||
                                               inst.op == Op::Trunc || inst.op == Op::Round);
  if (rounds && form == Representation::Float) return false;
  return method == Method::Real || method == Method::Natural || method == Method::Signed ||
         method == Method::Checked;
}

}  // namespace

NumberPlan plan_numbers(const Function& cell, const Uniforms& uniforms) {
  const auto is_number = [](const Inst& inst) { return inst.type == kNumber; };
  if (std::ranges::none_of(cell.insts, is_number)) return {};
  std::vector<Interval> points(uniforms.size());
  std::ranges::transform(uniforms, points.begin(), Interval::point);
  return Planner(cell, points).run();
}

NumberPlan plan_numbers_within(const Function& cell, const std::vector<Interval>& ranges) {
  return contains(cell, cell.body, Op::ToNumber) ? Planner(cell, ranges).run() : NumberPlan{};
}

bool plan_serves(const Function& cell, const NumberPlan& plan,
                 const std::vector<Interval>& ranges) {
  for (std::size_t i = 0; i < plan.decisions.size(); ++i) {
    if (!is_final(cell.insts[i], Decision::unpack(plan.decisions[i]))) return false;
  }
  return plan.decisions.empty() || Planner(cell, ranges).run() == plan;
}

}  // namespace cellwise::passes
