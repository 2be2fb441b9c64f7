#include "passes/gradient/partials.hpp"

#include <numbers>

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

Expr unless_zero(Expr tested, Expr value) { return select(tested.apply(Op::Ne, 0), value, 0); }

Risk risk_of_factor(const Function& cell, Value factor) {
  const Inst& inst = cell[factor];
  if (inst.op == Op::Constant) return Risk::None;
  if (inst.op == Op::Extend) return risk_of_factor(cell, inst.operands[0]);
  const bool is_data = inst.op == Op::Read || inst.op == Op::Uniform || inst.op == Op::Bitcast ||
                       inst.op == Op::IntToFloat;
  return is_data ? Risk::Data : Risk::Singular;
}

/// At a tie, each operand gets half.
Expr if_chosen(Expr wins, Expr ties, Expr seed) {
  return select(wins, seed, select(ties, seed * 0.5F, 0));
}

/// For the operands `a` and `b`, of which a unary operation has only one, and the result `r`.
Expr of_function(Op op, bool is_first, Expr a, Expr b, Expr r, Expr d) {
  using std::numbers::ln10, std::numbers::ln2;
  const Expr one = a.like(1);
  switch (op) {
    case Op::Div: return is_first ? d / b : -(d / b * r);
    case Op::Rem: return is_first ? d : d * ((r - a) / b).apply(Op::RoundEven);
    case Op::Sqrt: return d * 0.5F / r;
    case Op::InverseSqrt: return d * -0.5F * (r * r * r);
    case Op::Cbrt: return d / (r * r * 3);
    case Op::Hypot: return unless_zero(r, d * ((is_first ? a : b) / r));
    case Op::Pow:
      return is_first ? without_false_nan(d * b * a.apply(Op::Pow, b - 1), b)
                      : unless_zero(a, d * r * a.apply(Op::Log));
    case Op::Exp: return d * r;
    case Op::Exp2: return d * r * a.float_like(ln2);
    case Op::Expm1: return d * a.apply(Op::Exp);
    case Op::Log: return d / a;
    case Op::Log2: return d / (a * a.float_like(ln2));
    case Op::Log10: return d / (a * a.float_like(ln10));
    case Op::Log1p: return d / (a + 1);
    case Op::Sin: return d * a.apply(Op::Cos);
    case Op::Cos: return -(d * a.apply(Op::Sin));
    case Op::Tan: return d * (r * r + 1);
    case Op::Asin: return d / ((one - a) * (one + a)).apply(Op::Sqrt);
    case Op::Acos: return -d / ((one - a) * (one + a)).apply(Op::Sqrt);
    case Op::Atan: return d / (a * a + 1);
    case Op::Atan2: {
      const Expr length = a.apply(Op::Hypot, b);
      return unless_zero(length, d * ((is_first ? b : -a) / length) / length);
    }
    case Op::Sinh: return d * a.apply(Op::Cosh);
    case Op::Cosh: return d * a.apply(Op::Sinh);
    case Op::Tanh: return d * ((one - r) * (one + r));
    case Op::Asinh: return d / a.apply(Op::Hypot, 1);
    case Op::Acosh: return d / ((a - 1).apply(Op::Sqrt) * (a + 1).apply(Op::Sqrt));
    case Op::Atanh: return d / ((one - a) * (one + a));
    // times_partial has these.
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::MulAdd:
    case Op::Fma:
    case Op::Neg:
    case Op::Abs:
    case Op::Min:
    case Op::Max:
    case Op::Select:
    case Op::Bitcast:
    case ANY_RESIZING:
    // These are never active.
    case Op::Sign:
    case Op::IsNan:
    case ANY_ROUNDING:
    case ANY_SIGNED_COMPARISON:
    case ANY_INTEGER_ONLY:
    case ANY_FLOAT_TO_INTEGER:
    case ANY_NUMBER_CONVERSION:
    case ANY_STRUCTURAL: break;
  }
  unexpected(op, "times_partial");
}

}  // namespace

Product times_partial(Rewriter& to, Value old, int operand, Expr seed) {
  const Inst& inst = to.source()[old];
  const Op op = inst.op;
  const bool is_product = op == Op::Mul || op == Op::MulAdd || op == Op::Fma;
  if (is_product && operand < 2) {
    return {seed * to.operand(inst, 1 - operand),
            risk_of_factor(to.source(), inst.operands[1 - operand])};
  }
  if (op == Op::Neg || (op == Op::Sub && operand == 1)) return {-seed};
  if (op == Op::Add || op == Op::Sub || op == Op::Bitcast || is_product) return {seed};
  if (op == Op::Extend || op == Op::Narrow)
    return {seed.apply(seed.type() == kFloat64 ? Op::Narrow : Op::Extend)};

  const Expr a = to.operand(inst, 0);
  if (op == Op::Select)
    return {operand == 1 ? select(a, seed, 0) : select(a, seed.like(0), Value(seed))};
  if (op == Op::Abs) return {select(a > 0, seed, select(a < 0, -seed, 0))};
  const Expr b = to.expr(to.mapped(inst.operands.back()));
  if (chooses(op)) {
    const bool wants_less = (op == Op::Min) == (operand == 0);
    return {if_chosen(wants_less ? a < b : b < a, equal(a, b), seed)};
  }
  const bool is_scaled =
      op == Op::Div && operand == 0 && to.source()[inst.operands[1]].op == Op::Constant;
  return {of_function(op, operand == 0, a, b, to.expr(to.mapped(old)), seed),
          is_scaled ? Risk::None : Risk::Singular};
}

Expr without_false_nan(Expr product, Expr seed) {
  const Expr is_nan = product.apply(Op::IsNan);
  return select(equal(seed, 0) & is_nan, product.like(0), Value(product));
}

}  // namespace cellwise::passes::gradient
