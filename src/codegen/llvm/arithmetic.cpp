#include "codegen/llvm/arithmetic.hpp"

#include "cellwise/error.hpp"

namespace cellwise::codegen::llvm {
namespace {

using ir::Op;

[[noreturn]] void unexpected(Op op) {
  throw InternalError(fmt::format("the LLVM printer was given '{}'", ir::info(op).name));
}

Operand divide(Writer& out, Op op, const Operand& a, const Operand& b) {
  const bool is_signed = op == Op::Div || op == Op::Rem;
  const Operand by_zero = out.compare("eq", b, b.zero());
  // The least Int divided by -1 would trap too.
  const Operand negates = is_signed ? out.compare("eq", b, b.literal(-1)) : by_zero;
  const Operand divisor = out.select(out.binary("or", by_zero, negates), b.literal(1), b);

  Operand quotient;
  if (a.lanes == 1 || b.text.starts_with("splat")) {
    quotient = out.binary(is_signed ? "sdiv" : "udiv", a, divisor);
  } else {
    // There is no such vector instruction, but a double holds enough bits to truncate correctly.
    const auto widen = [&](const Operand& x) {
      return out.cast(is_signed ? "sitofp" : "uitofp", x, "double");
    };
    const Operand dividend = widen(a);
    quotient = out.cast(is_signed ? "fptosi" : "fptoui",
                        out.binary("fdiv", dividend, widen(divisor)), "i32");
  }
  if (op == Op::Rem || op == Op::URem)
    return out.binary("sub", a, out.binary("mul", quotient, divisor));
  return out.select(by_zero, a.zero(),
                    out.select(negates, out.binary("sub", a.zero(), a), quotient));
}

Operand on_integers(Writer& out, const ir::Inst& inst, const Operand& a, const Operand& b) {
  const auto shift = [&](std::string_view name) {
    return out.binary(name, a, out.binary("and", b, b.literal(31)));
  };
  const Operand total{"i1", 1, "false"};
  switch (inst.op) {
    case Op::Add: return out.binary(inst.native ? "add nsw" : "add", a, b);
    case Op::Sub: return out.binary(inst.native ? "sub nsw" : "sub", a, b);
    case Op::Mul: return out.binary(inst.native ? "mul nsw" : "mul", a, b);
    case Op::Div:
    case Op::Rem:
    case Op::UDiv:
    case Op::URem: return divide(out, inst.op, a, b);
    case Op::Min: return out.intrinsic(a, "smin", {a, b});
    case Op::Max: return out.intrinsic(a, "smax", {a, b});
    case Op::UMin: return out.intrinsic(a, "umin", {a, b});
    case Op::UMax: return out.intrinsic(a, "umax", {a, b});
    case Op::Neg: return out.binary("sub", a.zero(), a);
    case Op::Abs: return out.intrinsic(a, "abs", {a, total});
    case Op::Clz: return out.intrinsic(a, "ctlz", {a, total});
    case Op::Shl: return shift("shl");
    case Op::Shr: return shift("ashr");
    case Op::UShr: return shift("lshr");
    case Op::And: return out.binary("and", a, b);
    case Op::Or: return out.binary("or", a, b);
    case Op::Xor: return out.binary("xor", a, b);
    case Op::Not: return out.binary("xor", a, a.literal(-1));
    case Op::Eq: return out.compare("eq", a, b);
    case Op::Ne: return out.compare("ne", a, b);
    case Op::Lt: return out.compare("slt", a, b);
    case Op::Le: return out.compare("sle", a, b);
    case Op::ULt: return out.compare("ult", a, b);
    case Op::ULe: return out.compare("ule", a, b);
    case Op::IntToFloat: return out.cast("sitofp", a, "float");
    case Op::UintToFloat: return out.cast("uitofp", a, "float");
    case Op::Bitcast: return out.cast("bitcast", a, "float");
    default: unexpected(inst.op);
  }
}

/// The instruction gives its second operand for a NaN or a tie. Tried both ways round, the union of
/// the bits is a NaN if either is, and only the sign of a maximum needs more care.
Operand extreme(Writer& out, const ir::Inst& inst, const Operand& a, const Operand& b) {
  const auto bare = [&](const Operand& x, const Operand& y) {
    return out.select(out.compare(inst.op == Op::Min ? "olt" : "ogt", x, y), x, y);
  };
  if (inst.native) return bare(a, b);
  const Operand first = out.cast("bitcast", bare(a, b), "i32");
  const Operand second = out.cast("bitcast", bare(b, a), "i32");
  Operand bits = out.binary("or", first, second);
  if (inst.op == Op::Max) {
    const Operand differing = out.binary("xor", first, second);
    bits = out.binary("xor", bits, out.binary("and", differing, bits.literal(INT32_MIN)));
  }
  return out.cast("bitcast", bits, "float");
}

Operand truncate(Writer& out, const ir::Inst& inst, const Operand& a) {
  const bool is_signed = inst.op == Op::FloatToInt;
  const Operand bare = out.cast(is_signed ? "fptosi" : "fptoui", a, "i32");
  Operand result = out.define(bare, "freeze {}", bare);
  if (inst.native) return result;
  // LLVM's saturating conversion takes vectors apart.
  const auto replace = [&](std::string_view test, std::string_view bound, std::int32_t by) {
    result = out.select(out.compare(test, a, a.literal(bound)), result.literal(by), result);
  };
  replace("oge", is_signed ? "2147483648.0" : "4294967296.0", is_signed ? INT32_MAX : -1);
  replace(is_signed ? "olt" : "ult", is_signed ? "-2147483648.0" : "0.0",
          is_signed ? INT32_MIN : 0);
  if (is_signed) replace("uno", "0.0", 0);
  return result;
}

/// AVX-512's estimate, which comes only for whole registers.
Operand estimate_inverse_sqrt(Writer& out, const Operand& a) {
  constexpr int kRegister = 16;
  const Operand whole{"float", kRegister};
  const auto at = [](int lane) { return Operand{"i64", 1, std::to_string(lane)}; };
  const auto estimate = [&](const Operand& x) {
    return out.intrinsic(whole, "x86.avx512.rsqrt14.ps.512", {x, whole.zero(), {"i16", 1, "-1"}});
  };
  if (a.lanes == 1)
    return out.define(a, "extractelement {}, i32 0", estimate(out.splat(a, kRegister)));
  if (a.lanes < kRegister) {
    const Operand padded = out.intrinsic(whole, "vector.insert", {whole.zero(), a, at(0)});
    return out.intrinsic(a, "vector.extract", {estimate(padded), at(0)});
  }
  Operand result = a;
  for (int lane = 0; lane < a.lanes; lane += kRegister) {
    const Operand part = estimate(out.intrinsic(whole, "vector.extract", {a, at(lane)}));
    result = out.intrinsic(a, "vector.insert", {result, part, at(lane)});
  }
  return result;
}

Operand on_floats(Writer& out, const ir::Inst& inst, const Operand& a, const Operand& b,
                  bool contract) {
  switch (inst.op) {
    case Op::Add: return out.binary(contract ? "fadd contract" : "fadd", a, b);
    case Op::Sub: return out.binary(contract ? "fsub contract" : "fsub", a, b);
    case Op::Mul: return out.binary(contract ? "fmul contract" : "fmul", a, b);
    case Op::Div: return out.binary("fdiv", a, b);
    case Op::Min:
    case Op::Max: return extreme(out, inst, a, b);
    case Op::Neg: return out.define(a, "fneg {}", a);
    case Op::Abs: return out.intrinsic(a, "fabs", {a});
    case Op::Floor: return out.intrinsic(a, "floor", {a});
    case Op::Ceil: return out.intrinsic(a, "ceil", {a});
    case Op::Trunc: return out.intrinsic(a, "trunc", {a});
    case Op::RoundEven: return out.intrinsic(a, "roundeven", {a});
    case Op::Sqrt: return out.intrinsic(a, "sqrt", {a});
    case Op::InverseSqrt: return estimate_inverse_sqrt(out, a);
    case Op::Eq: return out.compare("oeq", a, b);
    case Op::Ne: return out.compare("une", a, b);
    case Op::Lt: return out.compare("olt", a, b);
    case Op::Le: return out.compare("ole", a, b);
    case Op::IsNan: return out.compare("uno", a, a);
    case Op::FloatToInt:
    case Op::FloatToUint: return truncate(out, inst, a);
    case Op::Bitcast: return out.cast("bitcast", a, "i32");
    default: unexpected(inst.op);
  }
}

}  // namespace

Operand write_arithmetic(Writer& out, const ir::Inst& inst, const std::vector<Operand>& operands,
                         MathMode mode, const ir::Target& target) {
  const Operand& a = operands.front();
  const Operand& last = operands.back();
  if (inst.op == Op::Select) return out.select(a, operands[1], last);
  if (inst.op == Op::MulAdd) {
    if (target.fuses_multiply_add) return out.intrinsic(a, "fma", {a, operands[1], last});
    return out.binary("fadd", out.binary("fmul", a, operands[1]), last);
  }
  return a.element == "float" ? on_floats(out, inst, a, last, mode != MathMode::Strict)
                              : on_integers(out, inst, a, last);
}

}  // namespace cellwise::codegen::llvm
