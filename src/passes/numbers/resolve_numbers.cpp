#include "passes/numbers/resolve_numbers.hpp"

#include <optional>

#include "ir/convert.hpp"
#include "ir/rewriter.hpp"
#include "passes/numbers/doubles.hpp"
#include "passes/numbers/number_emitter.hpp"
#include "passes/numbers/resolve_integers.hpp"
#include "passes/numbers/rules.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace numbers;

class Resolver final : public Rewriter {
 public:
  Resolver(const Function& source, const NumberPlan& plan)
      : Rewriter(source), plan_(plan), lowered_(source), parts_(source.variables.size()) {
    place_variables();
  }

 private:
  /// The Int and Float variables that replace a Number variable. A part exists only if some read
  /// needs it, so one variable can be an Int where it holds an index and a Float elsewhere.
  struct VariableParts {
    int bits = -1;
    int real = -1;
    /// Whether storing a Float must also store its bits, because some read is Mixed.
    bool is_mixed = false;
  };

  Decision decision(Value old) const { return Decision::unpack(plan_.decisions[old.index]); }

  bool is_double() const { return source().precision == Precision::Double; }

  /// An operand of a method for Ints. Under double precision, it may have been computed as a real.
  LoweredNumber operand_for(Method method, Value old) {
    const LoweredNumber& number = lowered_[old];
    if (!is_double() || number.is_int()) return number;
    const bool is_signed = method != Method::Unsigned && method != Method::PowerOfTwoRemainder;
    return {is_signed ? Representation::Int : Representation::Uint, emitter_.bits(number)};
  }

  /// The instruction on the reals of its Numbers.
  Expr on_reals(const Inst& inst) {
    std::vector<Value> operands;
    operands.reserve(inst.operands.size());
    for (const Value each : inst.operands) {
      operands.push_back(source()[each].type == kNumber ? emitter_.real(lowered_[each])
                                                        : mapped(each));
    }
    return expr(op(inst.op, std::move(operands)));
  }

  LoweredNumber to_number(const Inst& inst, Representation representation) {
    const Expr value = operand(inst, 0);
    if (value.type() == kBool) {
      return {Representation::Int, op(Op::Select, {value, integer(1), integer(0)})};
    }
    if (value.type() == kInt32) return {representation, value};
    if (!is_double()) return {.real = value};
    const Storage from = inst.is_unsigned() ? Storage::Uint64 : storage_of(value.type());
    return from_double(representation, convert(value, from, Storage::Float64));
  }

  void place_variables() {
    for (Variable& variable : function().variables) {
      if (variable.type == kNumber) variable.type = kInt32;
    }
    walk(source(), [&](Value value, const Inst& inst) {
      if (!is_variable_access(inst.op) || inst.type != kNumber) return;
      const LoweredNumber read{decision(value).representation};
      VariableParts& parts = parts_[inst.variable()];
      if (read.representation != Representation::Float) parts.bits = inst.variable();
      if (!read.is_int() && parts.real < 0) {
        parts.real =
            variable(is_double() ? kFloat64 : kFloat32, source().variables[inst.variable()].length);
      }
      parts.is_mixed = parts.is_mixed || read.representation == Representation::Mixed;
    });
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (is_variable_access(inst.op) && source().variables[inst.variable()].type == kNumber) {
      access(old);
      return {};
    }
    if (inst.type == kNumber) {
      lowered_[old] = compute(inst, decision(old));
      return {};
    }
    const bool takes_number = !inst.operands.empty() && source()[inst.operands[0]].type == kNumber;
    return takes_number ? consume(inst, decision(old).method) : copy(old);
  }

  void access(Value old) {
    const Inst& inst = source()[old];
    const VariableParts& parts = parts_[inst.variable()];
    if (inst.type == kNumber) {
      LoweredNumber& read = lowered_[old] = {decision(old).representation};
      if (read.representation != Representation::Float) read.bits = redirect(inst, parts.bits);
      if (!read.is_int()) read.real = redirect(inst, parts.real);
      return;
    }
    const LoweredNumber& stored = lowered_[inst.operands.back()];
    if (parts.bits >= 0 && (stored.representation != Representation::Float || parts.is_mixed)) {
      redirect(inst, parts.bits, emitter_.bits(stored));
    }
    if (parts.real >= 0) redirect(inst, parts.real, emitter_.real(stored));
  }

  /// If `inst` rounds a quotient of integers, as `Math.floor(a / b)` does, computes that exactly.
  std::optional<LoweredNumber> quotient(const Inst& inst, Op rounding, Method method) {
    const Inst& division = source()[inst.operands[0]];
    if (division.op != Op::Div || !rounds_quotients(inst.op) || method == Method::Float) {
      return std::nullopt;
    }
    return emitter_.rounded_quotient(rounding, method, operand_for(method, division.operands[0]),
                                     operand_for(method, division.operands[1]));
  }

  LoweredNumber compute(const Inst& inst, Decision decision) {
    if (inst.op == Op::ToNumber) return to_number(inst, decision.representation);
    if (is_double() && decision.method == Method::Float) {
      return from_double(decision.representation, on_reals(inst));
    }
    const auto as_planned = [&](LoweredNumber number) {
      if (decision.representation != Representation::Int &&
          decision.representation != Representation::Uint)
        number.real = emitter_.real(number);
      number.representation = decision.representation;
      return number;
    };
    if (const std::optional<LoweredNumber> exact = quotient(inst, inst.op, decision.method)) {
      return as_planned(*exact);
    }
    const LoweredNumber a =
        operand_for(decision.method, inst.operands[inst.op == Op::Select ? 1 : 0]);
    const LoweredNumber b = operand_for(decision.method, inst.operands.back());
    switch (inst.op) {
      case Op::SumToNumber:
        return emitter_.sum_of_parts(decision.representation, translate(inst).operands);
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return emitter_.arithmetic(inst.op, decision, a, b);
      case Op::Div: return emitter_.divide(decision, a, b);
      case Op::Rem: return as_planned(emitter_.remainder(decision.method, a, b));
      case Op::Min:
      case Op::Max: return emitter_.extreme(inst.op, decision, a, b);
      case Op::Select: return emitter_.select(decision.representation, operand(inst, 0), a, b);
      case Op::Neg:
      case Op::Abs:
      case Op::Sign:
      case ANY_ROUNDING: return emitter_.unary(inst.op, decision, a);
      case Op::IsNan:
      case Op::MulAdd:
      case Op::Fma:
      case Op::Sqrt:
      case Op::InverseSqrt:
      case Op::Bitcast:
      case Op::ToNumber:
      case Op::NumberToFloat:
      case Op::NumberToDouble:
      case Op::NumberToLong:
      case ANY_RESIZING:
      case Op::NumberToIndex:
      case ANY_TRANSCENDENTAL:
      case ANY_FLOAT_TO_INTEGER:
      case ANY_SIGNED_COMPARISON:
      case ANY_INTEGER_ONLY:
      case ANY_STRUCTURAL: break;
    }
    unexpected(inst.op, "resolve_numbers");
  }

  Value consume(const Inst& inst, Method method) {
    const std::optional<LoweredNumber> exact = quotient(inst, Op::Trunc, method);
    const LoweredNumber& a = exact ? *exact : lowered_[inst.operands[0]];
    if (inst.op == Op::NumberToFloat && is_double()) return emitter_.real(a).apply(Op::Narrow);
    if (inst.op == Op::NumberToFloat || inst.op == Op::NumberToDouble) return emitter_.real(a);
    if (inst.op == Op::WrapToInt) return emitter_.bits(a);
    if (inst.op == Op::NumberToIndex && is_double()) {
      if (method == Method::Signed || a.representation == Representation::Int)
        return emitter_.bits(a);
      return index_of_double(emitter_.real(a));
    }
    if (inst.op == Op::NumberToIndex) {
      if (exact)
        method = a.representation == Representation::Int ? Method::Signed : Method::IntOrFloat;
      return emitter_.index(method, a);
    }
    if (inst.op == Op::IsNan) {
      return method == Method::Signed ? boolean(false) : op(Op::IsNan, {emitter_.real(a)});
    }
    if (!is_predicate(inst.op)) unexpected(inst.op, "resolve_numbers");
    return emitter_.compare(inst.op, method, a, lowered_[inst.operands[1]]);
  }

  const NumberPlan& plan_;
  NumberEmitter emitter_{*this};
  ValueMap<LoweredNumber> lowered_;
  std::vector<VariableParts> parts_;
};

}  // namespace

Function resolve_numbers(const Function& cell, const NumberPlan& plan) {
  if (cell.has_whole_numbers) return numbers::resolve_integers(cell, plan);
  return plan.decisions.empty() ? cell : Resolver(cell, plan).run();
}

}  // namespace cellwise::passes
