#include "passes/resolve_numbers.hpp"

#include <optional>

#include "ir/rewriter.hpp"
#include "passes/numbers/rules.hpp"
#include "passes/numbers/twin.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using namespace numbers;

class Resolver final : public Rewriter {
 public:
  Resolver(const Function& source, const NumberPlan& plan)
      : Rewriter(source), plan_(plan), twins_(source), homes_(source.variables.size()) {
    place_variables();
  }

 private:
  /// A variable has the parts that some read of it needs. So one that holds an index here and a
  /// fraction there is an Int here and a Float there.
  struct Home {
    int bits = -1;
    int real = -1;
    /// Whether the bits of a Float are ever read.
    bool is_mixed = false;
  };

  Decision decision(Value old) const { return Decision::unpack(plan_.decisions[old.index]); }

  void place_variables() {
    for (Variable& variable : function().variables) {
      if (variable.type == kNumber) variable.type = kInt32;
    }
    walk(source(), [&](Value value, const Inst& inst) {
      if (!is_variable_access(inst.op) || inst.type != kNumber) return;
      const Twin read{decision(value).form};
      Home& home = homes_[inst.variable()];
      if (read.form != Representation::Float) home.bits = inst.variable();
      if (!read.is_int() && home.real < 0) {
        home.real = variable(kFloat32, source().variables[inst.variable()].length);
      }
      home.is_mixed = home.is_mixed || read.form == Representation::Mixed;
    });
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (is_variable_access(inst.op) && source().variables[inst.variable()].type == kNumber) {
      access(old);
      return {};
    }
    if (inst.type == kNumber) {
      twins_[old] = compute(inst, decision(old));
      return {};
    }
    const bool takes_number = !inst.operands.empty() && source()[inst.operands[0]].type == kNumber;
    return takes_number ? consume(inst, decision(old).method) : copy(old);
  }

  void access(Value old) {
    const Inst& inst = source()[old];
    const Home& home = homes_[inst.variable()];
    const auto on = [&](int variable, Value stored) {
      Inst part = translate(inst);
      part.attributes = attr::Variable{variable};
      if (stored) {
        part.operands.back() = stored;
      } else {
        part.type = function().variables[variable].type;
      }
      return append(std::move(part));
    };
    if (inst.type == kNumber) {
      Twin& read = twins_[old] = {decision(old).form};
      if (read.form != Representation::Float) read.bits = on(home.bits, {});
      if (!read.is_int()) read.real = on(home.real, {});
      return;
    }
    const Twin& stored = twins_[inst.operands.back()];
    if (home.bits >= 0 && (stored.form != Representation::Float || home.is_mixed)) {
      on(home.bits, numbers_.bits(stored));
    }
    if (home.real >= 0) on(home.real, numbers_.real(stored));
  }

  /// The exact quotient, where `inst` rounds one of whole numbers.
  std::optional<Twin> quotient(const Inst& inst, Op rounding, Method method) {
    const Inst& division = source()[inst.operands[0]];
    if (division.op != Op::Div || !rounds_quotients(inst.op) || method == Method::Real) {
      return std::nullopt;
    }
    return numbers_.rounded_quotient(rounding, method, twins_[division.operands[0]],
                                     twins_[division.operands[1]]);
  }

  Twin compute(const Inst& inst, Decision decision) {
    const Twin& a = twins_[inst.operands[inst.op == Op::Select ? 1 : 0]];
    const Twin& b = twins_[inst.operands.back()];
    const auto in_form = [&](Twin twin) {
      if (decision.form != Representation::Int && decision.form != Representation::Uint)
        twin.real = numbers_.real(twin);
      twin.form = decision.form;
      return twin;
    };
    if (const std::optional<Twin> exact = quotient(inst, inst.op, decision.method)) {
      return in_form(*exact);
    }
    switch (inst.op) {
      case Op::ToNumber: {
        const Expr value = operand(inst, 0);
        if (value.type() == kFloat32) return {.real = value};
        if (value.type() == kInt32) return {decision.form, value};
        return {Representation::Int, op(Op::Select, {value, integer(1), integer(0)})};
      }
      case Op::SumToNumber: return numbers_.sum_of_parts(decision.form, translate(inst).operands);
      case Op::Add:
      case Op::Sub:
      case Op::Mul: return numbers_.arithmetic(inst.op, decision, a, b);
      case Op::Div: return numbers_.divide(decision, a, b);
      case Op::Rem: return in_form(numbers_.remainder(decision.method, a, b));
      case Op::Min:
      case Op::Max: return numbers_.extreme(inst.op, decision, a, b);
      case Op::Select: return numbers_.select(decision.form, operand(inst, 0), a, b);
      case Op::Neg:
      case Op::Abs:
      case Op::Sign:
      case ANY_ROUNDING: return numbers_.unary(inst.op, decision, a);
      case Op::IsNan:
      case Op::MulAdd:
      case Op::Sqrt:
      case Op::InverseSqrt:
      case Op::Bitcast:
      case Op::NumberToFloat:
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
    const std::optional<Twin> exact = quotient(inst, Op::Trunc, method);
    const Twin& a = exact ? *exact : twins_[inst.operands[0]];
    if (inst.op == Op::NumberToFloat) return numbers_.real(a);
    if (inst.op == Op::WrapToInt) return numbers_.bits(a);
    if (inst.op == Op::NumberToIndex) {
      if (exact) method = a.form == Representation::Int ? Method::Signed : Method::Dual;
      return numbers_.index(method, a);
    }
    if (inst.op == Op::IsNan) {
      return method == Method::Signed ? boolean(false) : op(Op::IsNan, {numbers_.real(a)});
    }
    if (!is_predicate(inst.op)) unexpected(inst.op, "resolve_numbers");
    return numbers_.compare(inst.op, method, a, twins_[inst.operands[1]]);
  }

  const NumberPlan& plan_;
  TwinArithmetic numbers_{*this};
  ValueMap<Twin> twins_;
  std::vector<Home> homes_;
};

}  // namespace

Function resolve_numbers(const Function& cell, const NumberPlan& plan) {
  return plan.decisions.empty() ? cell : Resolver(cell, plan).run();
}

}  // namespace cellwise::passes
