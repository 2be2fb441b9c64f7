// Chooses the representation of each Number by interval analysis. The analysis sweeps over the
// whole function repeatedly, and takes the ranges on back edges from the previous sweep. So nested
// loops cost no more than consecutive ones.

#include <bit>
#include <map>

#include "passes/numbers/doubles.hpp"
#include "passes/numbers/flow_state.hpp"
#include "passes/numbers/integer_rules.hpp"
#include "passes/numbers/loop_bounds.hpp"
#include "passes/numbers/resolve_numbers.hpp"
#include "passes/numbers/rules.hpp"
#include "passes/numbers/wide_uses.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace numbers;
using Kind = NumberRange::Kind;

NumberRange range_of_stored(Storage storage) {
  if (is_float(storage)) return NumberRange::any(Kind::Float);
  if (size_of(storage) == 8) return NumberRange::whole(is_unsigned(storage) ? 0 : -0x1p63, 0x1p64);
  if (size_of(storage) == sizeof(std::int32_t)) return NumberRange::any_int();
  const auto [low, high] = range_of(storage);
  return NumberRange::whole(static_cast<double>(low), static_cast<double>(high));
}

class Planner {
 public:
  Planner(const Function& function, const std::vector<Interval>& ranges)
      : function_(function),
        uniform_ranges_(ranges),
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
  /// Says that a value equals a variable, for as long as the variable keeps this version.
  struct Copy {
    int variable = -1;
    int version = 0;
  };

  const NumberRange& range(Value value) const { return state_.of(value); }
  const NumberRange& held(int variable) const { return state_.held_by(variable); }
  bool is_double() const { return function_.precision == Precision::Double; }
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
    auto [result, method] = infer(value);
    if ((result.kind == Kind::FloatWithLowBits && !uses_bits_) ||
        (is_double() && !result.is_whole()))
      result.kind = Kind::Float;
    if (function_.has_whole_numbers && inst.type == kNumber) result.kind = Kind::Whole;
    state_.define(value.index, result);
    decisions_[value.index] =
        Decision{inst.type == kNumber ? result.representation() : Representation::Float, method}
            .pack();
    if (inst.op == Op::Get)
      copies_[value] = {inst.variable(), state_[key(inst.variable())].version};
  }

  Inference infer(Value value) const {
    const Inst& inst = function_[value];
    if (!is_elementwise(inst.op)) return {source(inst)};
    const Value last = inst.operands.back();
    const Value first = inst.operands[inst.op == Op::Select ? 1 : 0];
    const Type type = function_[last].type;
    if (inst.op == Op::ToNumber) {
      const bool is_unsigned = inst.is_unsigned() && range(last).low < 0;
      if (type == kBool) return {NumberRange::up_to(1)};
      if (function_.has_whole_numbers && !is_unsigned)
        return {range_of_integer(function_, inst, range(last))};
      if (!is_unsigned) return {range(last)};
      return {range(last).high < 0 ? range(last) + NumberRange::whole(0x1p32, 0x1p32)
                                   : NumberRange::up_to(kUintMax)};
    }
    if (inst.op == Op::SumToNumber) return {wide_number(inst)};
    if (type == kNumber && function_.has_whole_numbers)
      return infer_on_integers(inst.op, range(first), range(last));
    if (type == kNumber) return on_numbers(value, first, last);
    if (type.is_float()) return {infer_on_floats(inst.op, range(first), range(last))};
    return {infer_on_ints(inst.op, range(first), range(last))};
  }

  NumberRange wide_number(const Inst& inst) const {
    const NumberRange& nearest = range(inst.operands[0]);
    if (!wide_.need_bits) return nearest;
    // A plan may not depend on float arguments, so their value is unknown here.
    if (!nearest.is_point()) return NumberRange::any(Kind::Mixed);
    double sum = 0;
    for (const Value part : inst.operands) sum += range(part).low;
    return NumberRange::whole(sum, sum);
  }

  Inference on_numbers(Value value, Value first, Value last) const {
    const Op op = function_[value].op;
    if (const Inst& quotient = function_[first]; quotient.op == Op::Div && rounds_quotients(op)) {
      const NumberRange& a = range(quotient.operands[0]);
      const NumberRange& b = range(quotient.operands[1]);
      const Inference exact = is_double() ? quotient_for_doubles(op, a, b, function_.math)
                                          : infer_on_quotient(op, a, b);
      if (exact.method != Method::Float) return exact;
    }
    Inference inference = infer_on_numbers(op, range(first), range(last));
    NumberRange& result = inference.range;
    if (op == Op::Mul && first == last && (result.is_whole() || result.is_bounded())) {
      result = within(result, 0, kInfinity);
    }
    if (wide_.cancels[value] && result.may_be_exact() && (op == Op::Add || op == Op::Sub)) {
      inference.method = Method::CancellingSum;
    }
    if (loops_.is_checked(value) && range(first).fits_int() && range(last).fits_int() &&
        !result.fits_int()) {
      return {within(result, kIntMin, kIntMax), Method::OverflowChecked};
    }
    return is_double() ? for_doubles(op, inference, range(first), range(last), function_.math)
                       : inference;
  }

  NumberRange uniform(int index) const {
    const auto [low, high] = uniform_ranges_[index];
    return NumberRange::whole(static_cast<double>(low), static_cast<double>(high));
  }

  NumberRange source(const Inst& inst) const {
    const auto exactly = [](double number) { return NumberRange::whole(number, number); };
    if (inst.type == kNumber) return held(inst.variable());
    if (inst.type.is_float()) {
      const bool is_known = inst.op == Op::Constant && std::isfinite(inst.real());
      return is_known ? NumberRange{Kind::Float, inst.real(), inst.real()}
                      : NumberRange::any(Kind::Float);
    }
    if (inst.op == Op::Constant) return exactly(static_cast<double>(inst.bits()));
    if (inst.op == Op::URem && function_[inst.operands[1]].op == Op::Uniform) {
      // A coordinate of a folded grid.
      const NumberRange extent = source(function_[inst.operands[1]]);
      if (extent.low >= 0) return NumberRange::up_to(std::max(extent.high - 1, 0.0));
    }
    if (is_array_access(inst.op))
      return range_of_stored(function_.parameters[inst.parameter()].element.storage);
    if (inst.op == Op::Cell) {
      return NumberRange::up_to(std::max(uniform(slot::kSize + inst.axis()).high - 1, 0.0));
    }
    const bool is_assumed = inst.op == Op::Uniform && slot::is_whole(function_, inst.slot());
    return is_assumed ? uniform(inst.slot()) : NumberRange::any_int();
  }

  void assign(const Inst& inst) {
    if (function_.variables[inst.variable()].type != kNumber) return;
    const Value stored = inst.operands.back();
    state_.assign(key(inst.variable()),
                  inst.op == Op::Set ? range(stored) : join(held(inst.variable()), range(stored)));
    if (inst.op == Op::Set)
      copies_[stored] = {inst.variable(), state_[key(inst.variable())].version};
  }

  // ---- Control flow

  void branch(const Inst& inst) {
    FlowState::JoinPoint after = state_.fork();
    const bool reachable = state_.reachable;
    for (const bool outcome : {true, false}) {
      state_.rewind(after);
      state_.reachable = reachable;
      for (const auto [op, left, right] : implied_relations(function_, inst.operands[0], outcome)) {
        const NumberRange left_before = range(left);
        refine(left, op, range(right), true);
        refine(right, op, left_before, false);
      }
      block(outcome ? inst.body : inst.otherwise);
      state_.arrive(after);
    }
    state_.join_paths(after);
  }

  void refine(Value value, Op op, const NumberRange& other, bool is_left) {
    NumberRange known = range(value);
    if (!known.is_whole()) return;
    if (op != Op::Ne) {
      const NumberRange mirrored = other.negated();
      known =
          within(known, !is_left || op == Op::Eq ? -last_below(mirrored, op == Op::Lt) : -kInfinity,
                 is_left || op == Op::Eq ? last_below(other, op == Op::Lt) : kInfinity);
    } else if (other.is_whole() && other.is_point()) {
      known = within(known, known.low + (known.low == other.low ? 1 : 0),
                     known.high - (known.high == other.low ? 1 : 0));
      known.nonzero = known.nonzero || (other.low == 0 && !known.excludes_zero());
    }
    if (known == range(value)) return;
    state_.refine(value.index, known);
    const auto [variable, version] = copies_[value];
    if (variable >= 0 && state_[key(variable)].version == version && held(variable).is_whole()) {
      NumberRange both = within(held(variable), known.low, known.high);
      both.nonzero = both.nonzero || known.nonzero;
      state_.refine(key(variable), both);
    }
  }

  void construct(Value value) {
    const Inst& inst = function_[value];
    if (is_loop(inst.op)) loops_.enter(value);
    FlowState::JoinPoint& after = exits_[value] = state_.fork();
    if (inst.op == Op::For) state_.arrive(after);
    block(inst.body);
    if (is_loop(inst.op)) {
      loops_.leave(value);
    } else {
      state_.arrive(after);
    }
    state_.join_paths(after);
  }

  const Function& function_;
  const std::vector<Interval>& uniform_ranges_;
  FlowState state_;
  LoopBounds loops_;
  ValueMap<Copy> copies_;
  std::map<Value, FlowState::JoinPoint> exits_;
  std::vector<std::uint8_t> decisions_;
  WideUses wide_;
  /// Whether the function has `| 0` or `%`. Without them, FloatWithLowBits is the same as Float.
  bool uses_bits_;
};

/// Whether the decision is as exact as any that narrower ranges could lead to.
bool is_final(const Inst& inst, Decision decision) {
  const auto [representation, method] = decision;
  if (representation != Representation::Float && representation != Representation::Int)
    return false;
  if (inst.op == Op::Div) return method == Method::Float;
  const bool rounds = inst.type == kNumber && (inst.op == Op::Floor || inst.op == Op::Ceil ||
                                               inst.op == Op::Trunc || inst.op == Op::Round);
  if (rounds && representation == Representation::Float) return false;
  return method == Method::Float || method == Method::NonNegative || method == Method::Signed ||
         method == Method::OverflowChecked;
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
  // Every plan for whole Numbers is exact.
  for (std::size_t i = 0; i < plan.decisions.size() && !cell.has_whole_numbers; ++i) {
    if (!is_final(cell.insts[i], Decision::unpack(plan.decisions[i]))) return false;
  }
  return plan.decisions.empty() || Planner(cell, ranges).run() == plan;
}

}  // namespace cellwise::passes
