#include "passes/math/expand_math.hpp"

#include "ir/rewriter.hpp"
#include "ir/traits.hpp"
#include "passes/math/float64/formulas.hpp"
#include "passes/math/float64/pinned.hpp"
#include "passes/math/formulas.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using math::Machine;

using Unary = Expr (*)(const Machine&, Expr);
using Binary = Expr (*)(const Machine&, Expr, Expr);

/// The formula for an operation on one operand, or null where the machine has the operation.
Unary unary_formula(const Machine& machine, Op op) {
  switch (op) {
    case Op::FloatToInt: return machine.target.traps ? nullptr : math::float_to_int;
    case Op::FloatToUint: return machine.target.traps ? nullptr : math::float_to_uint;
    case Op::UintToFloat:
      return machine.target.faults.confuses_unsigned_conversions ? math::uint_to_float : nullptr;
    case Op::WrapToInt: return math::wrap_to_int;
    case Op::Round: return math::round;
    case Op::Sign: return math::sign;
    case Op::Sqrt: return math::sqrt;
    case Op::InverseSqrt: return math::inverse_sqrt;
    case Op::Cbrt: return math::cbrt;
    case Op::Exp: return math::exp;
    case Op::Exp2: return math::exp2;
    case Op::Expm1: return math::expm1;
    case Op::Log: return math::log;
    case Op::Log2: return math::log2;
    case Op::Log10: return math::log10;
    case Op::Log1p: return math::log1p;
    case Op::Sin: return math::sin;
    case Op::Cos: return math::cos;
    case Op::Tan: return math::tan;
    case Op::Asin: return math::asin;
    case Op::Acos: return math::acos;
    case Op::Atan: return math::atan;
    case Op::Sinh: return math::sinh;
    case Op::Cosh: return math::cosh;
    case Op::Tanh: return math::tanh;
    case Op::Asinh: return math::asinh;
    case Op::Acosh: return math::acosh;
    case Op::Atanh: return math::atanh;
    // Every machine has these.
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::RoundEven:
    case Op::Clz:
    case Op::IntToFloat:
    case Op::Bitcast:
    case ANY_RESIZING:
    case ANY_LOGIC:
    case ANY_ARITHMETIC:
    // These have other operands, or never come here.
    case Op::IsNan:
    case Op::Select:
    case Op::MulAdd:
    case Op::Fma:
    case Op::Hypot:
    case Op::Pow:
    case Op::Atan2:
    case Op::ULt:
    case Op::ULe:
    case ANY_SIGNED_COMPARISON:
    case ANY_UNSIGNED_ARITHMETIC:
    case ANY_SHIFT:
    case ANY_NUMBER_CONVERSION:
    case ANY_STRUCTURAL: break;
  }
  return nullptr;
}

/// The same for an operation on two operands, which are both Ints or both Floats.
Binary binary_formula(Op op, bool on_ints) {
  if (op == Op::Div) return on_ints ? math::signed_quotient : math::quotient;
  if (op == Op::Rem) return on_ints ? math::signed_remainder : math::remainder;
  if (op == Op::UDiv) return math::unsigned_quotient;
  if (op == Op::URem) return math::unsigned_remainder;
  if (on_ints) return nullptr;
  if (op == Op::Min) return math::minimum;
  if (op == Op::Max) return math::maximum;
  if (op == Op::Hypot) return math::hypot;
  if (op == Op::Pow) return math::pow;
  return op == Op::Atan2 ? math::atan2 : nullptr;
}

std::optional<Expr> expand_on_doubles(Rewriter& to, const Machine& machine, const Inst& inst) {
  const Expr a = to.operand(inst, 0);
  const Expr last = to.expr(to.mapped(inst.operands.back()));
  return inst.op == Op::Fma ? math::fma(machine, a, to.operand(inst, 1), last)
                            : float64::expand(inst.op, a, last);
}

class Expander final : public Rewriter {
 public:
  Expander(const Function& function, const Machine& machine)
      : Rewriter(function), machine_(machine) {}

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (!is_elementwise(inst.op) || inst.is_relaxed()) return copy(old);
    const std::optional<Expr> expansion = expand(inst);
    return expansion ? Value(*expansion) : copy(old);
  }

  std::optional<Expr> expand(const Inst& inst) {
    const Op op = inst.op;
    const Expr a = operand(inst, 0);
    if (a.type() == kFloat64) {
      if (!machine_.target.relaxes_floats) return expand_on_doubles(*this, machine_, inst);
      std::vector<Expr> operands;
      operands.reserve(inst.operands.size());
      for (const Value each : inst.operands) operands.push_back(expr(mapped(each)));
      return float64::pinned(machine_, op, operands);
    }
    if (op == Op::Fma) return math::fma(machine_, a, operand(inst, 1), operand(inst, 2));
    if (op == Op::Clz && a.type() == kInt64 && !machine_.target.traps)
      return math::long_leading_zeros(a);
    if (inst.operands.size() == 1) {
      if (op == Op::IsNan) return machine_.is_nan(a);
      const Unary formula = unary_formula(machine_, op);
      return formula != nullptr ? std::optional(formula(machine_, a)) : std::nullopt;
    }

    const Expr b = operand(inst, 1);
    const bool on_floats = a.type() == kFloat32;
    // On a target that traps, guard_arithmetic handles these edge cases after vectorisation.
    if (!on_floats && machine_.target.traps) return std::nullopt;
    if (is_shift(op)) return a.in_domain(op, b & (a.type().width() - 1));
    if (on_floats && machine_.mode == MathMode::Strict) {
      if (op == Op::Add || op == Op::Sub || op == Op::Mul) return rounded(op, a, b);
      if (op == Op::MulAdd) return rounded(Op::Add, rounded(Op::Mul, a, b), operand(inst, 2));
    } else if (on_floats && is_inverse_sqrt(inst)) {
      return math::inverse_sqrt(machine_, operand(source()[inst.operands[1]], 0));
    }
    if (on_floats && machine_.target.relaxes_floats && is_predicate(op)) {
      // WGSL's != is false for a NaN.
      if (op == Op::Ne) return !math::compare(machine_, Op::Eq, a, b);
      return math::compare(machine_, op, a, b);
    }
    const Binary formula = binary_formula(op, !on_floats);
    return formula != nullptr ? std::optional(formula(machine_, a, b)) : std::nullopt;
  }

  /// Emits one operation that the driver cannot fuse or fold. Even a constant operand is made
  /// opaque, or x * 0 would lose its sign.
  Expr rounded(Op op, Expr a, Expr b) const {
    // A driver takes x - x to be 0, even for an infinity.
    if (op == Op::Sub && machine_.target.relaxes_floats) return rounded(Op::Add, a, -b);
    return machine_.opaque(machine_.opaque(a).apply(op, machine_.opaque(b)));
  }

  bool is_inverse_sqrt(const Inst& inst) {
    return inst.op == Op::Div && math::literal(operand(inst, 0)) == 1.0F &&
           source()[inst.operands[1]].op == Op::Sqrt;
  }

  Machine machine_;
};

}  // namespace

Function expand_math(const Function& function, const Target& target) {
  const Machine machine{target, function.math};
  if (target.traps || (traits_of(function) & trait::kDoubles) == 0) {
    return Expander(function, machine).run();
  }
  // The steps of these formulas need the same care as the kernel's own.
  const Function spelt_out =
      rewrite_each(function, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
        if (!is_elementwise(inst.op) || inst.is_relaxed() || to.operand(inst, 0).type() != kFloat64)
          return std::nullopt;
        return expand_on_doubles(to, machine, inst);
      });
  return Expander(spelt_out, machine).run();
}

}  // namespace cellwise::passes
