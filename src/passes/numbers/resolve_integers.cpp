// Each whole Number is computed twice, in its low 32 bits and in 64. What the plan and its users do
// not need is dead code afterwards.

#include "passes/numbers/resolve_integers.hpp"

#include <bit>
#include <limits>
#include <optional>
#include <ranges>

#include "ir/convert.hpp"
#include "ir/floored.hpp"
#include "ir/rewriter.hpp"
#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {
namespace {

using namespace ir;

/// The low bits of the result follow from the low bits of the operands.
bool is_modular(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Neg || op == Op::And ||
         op == Op::Or || op == Op::Xor || op == Op::Not || op == Op::Select || op == Op::Shl;
}

std::optional<Bits> literal_of(const Function& function, Value number) {
  const Inst& conversion = function[number];
  if (conversion.op != Op::ToNumber || conversion.is_unsigned()) return std::nullopt;
  const Inst& operand = function[conversion.operands[0]];
  return operand.op == Op::Constant ? std::optional(operand.bits()) : std::nullopt;
}

/// The exponent of a divisor that is a constant power of two.
std::optional<int> exponent_of_divisor(const Function& function, const Inst& inst) {
  const Bits divisor =
      is_division(inst.op) ? literal_of(function, inst.operands[1]).value_or(0) : 0;
  if (divisor <= 0 || !std::has_single_bit(static_cast<std::uint64_t>(divisor)))
    return std::nullopt;
  return std::countr_zero(static_cast<std::uint64_t>(divisor));
}

/// The Numbers whose high bits matter. The others may wrap, as the product of a hash does before it
/// is masked.
ValueMap<bool> find_observed(const Function& function) {
  std::vector<Value> order;
  walk(function, [&](Value value, const Inst&) { order.push_back(value); });
  ValueMap<bool> observed(function);
  for (const Value value : std::views::reverse(order)) {
    const Inst& inst = function[value];
    const auto is_mask = [&](Value each) { return literal_of(function, each).value_or(-1) >= 0; };
    const bool masks = inst.op == Op::WrapToInt ||
                       (inst.op == Op::And && std::ranges::any_of(inst.operands, is_mask)) ||
                       (inst.op == Op::Rem && exponent_of_divisor(function, inst));
    if (inst.op == Op::Shl) observed[inst.operands[1]] = true;
    if (masks || (is_modular(inst.op) && !observed[value])) continue;
    for (const Value operand : inst.operands) observed[operand] = true;
  }
  return observed;
}

/// Rounds once, and needs no doubles.
Expr long_to_float(Expr value) {
  const Expr size = value.apply(Op::Abs);
  const Expr dropped = -size.apply(Op::UShr, 32).apply(Op::Narrow).apply(Op::Clz) + 32;
  const Expr count = dropped.apply(Op::Extend);
  const Expr kept = size.apply(Op::UShr, count);
  const Expr sticky = select(equal(kept << count, size), dropped.like(0), 1);
  const Expr scale = ((dropped + 127) << 23).apply(Op::Bitcast);
  const Expr real = (kept.apply(Op::Narrow) | sticky).apply(Op::UintToFloat) * scale;
  return select(value < 0, -real, real);
}

/// A count past the width shifts every bit out.
Expr shifted(Op op, Expr value, Expr count) {
  const int last = value.type().width() - 1;
  if (op == Op::Shr) return value >> count.apply(Op::UMin, last);
  return select(count.apply(Op::ULe, last), value << count, 0);
}

/// `b` is the last operand of a binary operation, and is otherwise unused.
Expr operate(Op op, Method method, Expr a, Expr b) {
  if (is_shift(op)) return shifted(op, a, b);
  if (is_division(op) && method != Method::NonNegative) {
    return op == Op::Div ? floored_quotient(a, b) : floored_remainder(a, b);
  }
  return info(op).arity() == 1 ? a.apply(op) : a.apply(op, b);
}

Expr has_overflowed(Op op, Expr a, Expr b, Expr result) {
  if (op == Op::Add) return ((a ^ result) & (b ^ result)) < 0;
  if (op == Op::Sub) return ((a ^ b) & (a ^ result)) < 0;
  if (op == Op::Shl) return shifted(Op::Shr, result, b).apply(Op::Ne, a);
  // Wrapping changes a product by at least 2^64, and rounding by far less.
  return (long_to_float(a) * long_to_float(b) - long_to_float(result)).apply(Op::Abs) > 0x1p62F;
}

class IntegerResolver final : public Rewriter {
 public:
  IntegerResolver(const Function& source, const NumberPlan& plan)
      : Rewriter(source),
        plan_(plan),
        observed_(find_observed(source)),
        parts_(source),
        long_variables_(source.variables.size()) {
    function().has_whole_numbers = false;
    for (int i = 0; i < std::ssize(source.variables); ++i) {
      if (source.variables[i].type != kNumber) continue;
      function().variables[i].type = kInt32;
      long_variables_[i] = variable(kInt64, source.variables[i].length);
    }
  }

 private:
  struct Parts {
    Value low;
    Value full;
  };

  Decision decision(Value old) const { return Decision::unpack(plan_.decisions[old.index]); }
  Expr low(Value old) { return expr(parts_[old].low); }
  Expr full(Value old) { return expr(parts_[old].full); }

  /// Where the plan says that the low bits are all, the 64 bits follow from them.
  void define(Value old, Expr low_bits, std::optional<Expr> all_bits) {
    const Representation held = decision(old).representation;
    if (held == Representation::Uint) all_bits = low_bits.apply(Op::UExtend);
    if (held == Representation::Int || !all_bits) all_bits = low_bits.apply(Op::Extend);
    parts_[old] = {low_bits, *all_bits};
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (is_variable_access(inst.op) && source().variables[inst.variable()].type == kNumber) {
      access(old);
    } else if (inst.op == Op::ToNumber) {
      take(old);
    } else if (inst.type == kNumber) {
      compute(old);
    } else if (!inst.operands.empty() && source()[inst.operands[0]].type == kNumber) {
      return consume(inst, decision(old).method);
    } else {
      return copy(old);
    }
    return {};
  }

  void access(Value old) {
    const Inst& inst = source()[old];
    const int twin = long_variables_[inst.variable()];
    if (inst.type == kNumber) {
      const Expr all_bits = redirect(inst, twin);
      const bool is_wide = decision(old).representation == Representation::Wide;
      return define(old, is_wide ? all_bits.apply(Op::Narrow) : redirect(inst, inst.variable()),
                    all_bits);
    }
    redirect(inst, inst.variable(), low(inst.operands.back()));
    redirect(inst, twin, full(inst.operands.back()));
  }

  void take(Value old) {
    const Expr value = operand(source()[old], 0);
    if (value.type() == kInt64) return define(old, value.apply(Op::Narrow), value);
    define(old, value.type() == kBool ? select(value, expr(integer(1)), 0) : value, std::nullopt);
  }

  void compute(Value old) {
    const Inst& inst = source()[old];
    const Op op = inst.op;
    const Value a = inst.operands[op == Op::Select ? 1 : 0];
    const Value b = inst.operands.back();
    if (op == Op::Select) {
      const Expr condition = operand(inst, 0);
      return define(old, select(condition, low(a), low(b)), select(condition, full(a), full(b)));
    }
    const Method method = decision(old).method;
    const bool is_short = method == Method::Signed || method == Method::NonNegative;
    if (const auto exponent = exponent_of_divisor(source(), inst);
        exponent && method != Method::NonNegative) {
      if (op == Op::Rem) return define(old, low(a) & (low(b) - 1), full(a) & (full(b) - 1));
      const Expr all_bits = full(a) >> *exponent;
      return define(old, is_short ? low(a) >> *exponent : all_bits.apply(Op::Narrow), all_bits);
    }
    const Expr all_bits = operate(op, method, full(a), full(b));
    if (method == Method::OverflowChecked && observed_[old]) {
      fault(has_overflowed(op, full(a), full(b), all_bits),
            "an int has outgrown 64 bits; compute in floats, or in np.uint64 where it should wrap",
            integer(0));
    }
    const bool needs_all = !is_short && (!is_modular(op) || op == Op::Shl);
    define(old, needs_all ? all_bits.apply(Op::Narrow) : operate(op, method, low(a), low(b)),
           all_bits);
  }

  Value consume(const Inst& inst, Method method) {
    const Value a = inst.operands[0];
    const bool is_short = method == Method::Signed;
    if (inst.op == Op::WrapToInt || (inst.op == Op::NumberToIndex && is_short)) return low(a);
    if (inst.op == Op::NumberToIndex) {
      using Limits = std::numeric_limits<std::int32_t>;
      return min(max(full(a), Limits::min()), Limits::max()).apply(Op::Narrow);
    }
    if (inst.op == Op::NumberToLong) return full(a);
    if (inst.op == Op::NumberToDouble) return full(a).apply(Op::IntToFloat);
    if (inst.op == Op::NumberToFloat)
      return is_short ? low(a).apply(Op::IntToFloat) : long_to_float(full(a));
    if (!is_predicate(inst.op) || inst.op == Op::IsNan) unexpected(inst.op, "resolve_numbers");
    const Value b = inst.operands[1];
    return is_short ? low(a).apply(inst.op, low(b)) : full(a).apply(inst.op, full(b));
  }

  const NumberPlan& plan_;
  ValueMap<bool> observed_;
  ValueMap<Parts> parts_;
  /// For each variable of Numbers, which keeps their low bits, the one that has all 64.
  std::vector<int> long_variables_;
};

}  // namespace

Function resolve_integers(const Function& cell, const NumberPlan& plan) {
  return IntegerResolver(cell, plan).run();
}

}  // namespace cellwise::passes::numbers
