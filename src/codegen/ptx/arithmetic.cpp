#include "codegen/ptx/arithmetic.hpp"

#include <bit>

namespace cellwise::codegen::ptx {
namespace {

using ir::Op;

/// 2^width * (2^bits - divisor) / divisor + 1, by long division.
std::uint64_t reciprocal(std::uint64_t divisor, int bits, int width) {
  std::uint64_t quotient = 0;
  std::uint64_t rest = (std::uint64_t{1} << bits) - divisor;
  for (int digit = 0; digit < width; ++digit) {
    const bool fits = 2 * rest >= divisor;
    quotient = 2 * quotient + (fits ? 1 : 0);
    rest = 2 * rest - (fits ? divisor : 0);
  }
  return quotient + 1;
}

class Selector {
 public:
  Selector(Writer& out, const ir::Function& program, const ir::Inst& inst,
           const Registers& operands)
      : out_(out),
        inst_(inst),
        first_(program[inst.operands.front()]),
        last_(program[inst.operands.back()]),
        width_(last_.type.width()),
        operands_(operands) {}

  Register on_truths() {
    if (inst_.op != Op::Select) return whole(fmt::format("{}.pred", info(inst_.op).name));
    const Register taken = out_.define(1, "and.pred", operands_[0], operands_[1]);
    const Register other = out_.define(1, "and.pred", "!" + operands_[0], operands_[2]);
    return out_.define(1, "or.pred", taken, other);
  }

  Register on_integers() {
    const std::string_view name = info(inst_.op).name;
    switch (inst_.op) {
      case Op::Add:
      case Op::Sub:
      case Op::Min:
      case Op::Max:
      case Op::Neg:
      case Op::Abs: return typed(name, 's');
      case Op::Mul: return typed("mul.lo", 's');
      case Op::UMin: return typed("min", 'u');
      case Op::UMax: return typed("max", 'u');
      case Op::Div: return within_domain("div", 's');
      case Op::Rem: return within_domain("rem", 's');
      case Op::UDiv:
      case Op::URem:
        return last_.op == Op::Constant && last_.bits() > 0 ? by_constant(last_.bits())
                                                            : within_domain(name.substr(1), 'u');
      case Op::Shl: return shift("shl", 'b');
      case Op::Shr: return shift("shr", 's');
      case Op::UShr: return shift("shr", 'u');
      case ANY_LOGIC: return typed(name, 'b');
      case ANY_SIGNED_COMPARISON: return typed(fmt::format("setp.{}", name), 's');
      case Op::ULt: return typed("setp.lt", 'u');
      case Op::ULe: return typed("setp.le", 'u');
      case Op::Clz: {
        const Register count = out_.define(32, opcode("clz", 'b'), operands_[0]);
        return width_ == 32 ? count : out_.define(64, "cvt.u64.u32", count);
      }
      case Op::IntToFloat: return typed(opcode("cvt.rn", 'f'), 's');
      case Op::UintToFloat: return typed(opcode("cvt.rn", 'f'), 'u');
      case Op::Extend: return whole("cvt.s64.s32");
      case Op::UExtend: return whole("cvt.u64.u32");
      case Op::Narrow: return whole("cvt.u32.u64");
      case Op::Bitcast: return operands_[0];
      case Op::Select: return select();
      case ANY_FLOAT_ONLY:
      case ANY_NUMBER_CONVERSION:
      case ANY_STRUCTURAL: break;
    }
    unexpected();
  }

  Register on_floats(MathMode mode) {
    const std::string_view name = info(inst_.op).name;
    const bool is_rough = inst_.is_relaxed() && width_ == 32;
    switch (inst_.op) {
      case Op::Add:
      case Op::Sub:
      // The assembler fuses only operations that name no rounding.
      case Op::Mul: return typed(fmt::format("{}{}", name, mode == MathMode::Strict ? ".rn" : ""));
      case Op::MulAdd: return typed("fma.rn");
      case Op::Div:
        if (is_rough && first_.op == Op::Constant && first_.float32() == 1)
          return out_.define(width_, "rcp.approx.ftz.f32", operands_[1]);
        return typed(is_rough ? "div.approx" : "div.rn");
      case Op::Sqrt: return typed(is_rough ? "sqrt.approx" : "sqrt.rn");
      case Op::InverseSqrt: return typed("rsqrt.approx.ftz");
      case Op::Exp2: return typed("ex2.approx.ftz");
      case Op::Log2: return typed("lg2.approx");
      case Op::Sin: return typed("sin.approx");
      case Op::Cos: return typed("cos.approx");
      case Op::Min:
      case Op::Max: return extreme(name);
      case Op::Neg:
      case Op::Abs: return typed(name);
      case Op::Floor: return typed(opcode("cvt.rmi", 'f'));
      case Op::Ceil: return typed(opcode("cvt.rpi", 'f'));
      case Op::Trunc: return typed(opcode("cvt.rzi", 'f'));
      case Op::RoundEven: return typed(opcode("cvt.rni", 'f'));
      case Op::Eq:
      case Op::Lt:
      case Op::Le: return typed(fmt::format("setp.{}", name));
      case Op::Ne: return typed("setp.neu");
      case Op::IsNan: return either_is_nan();
      case Op::FloatToInt: return to_integer('s');
      case Op::FloatToUint: return to_integer('u');
      case Op::Extend: return whole("cvt.f64.f32");
      case Op::Narrow: return whole("cvt.rn.f32.f64");
      case Op::Bitcast: return operands_[0];
      case Op::Select: return select();
      case Op::UExtend:
      case Op::Rem:
      case Op::Round:
      case Op::Sign:
      case Op::WrapToInt:
      case Op::Fma:
      case Op::Cbrt:
      case Op::Hypot:
      case Op::Pow:
      case Op::Exp:
      case Op::Expm1:
      case Op::Log:
      case Op::Log10:
      case Op::Log1p:
      case Op::Tan:
      case Op::Asin:
      case Op::Acos:
      case Op::Atan:
      case Op::Atan2:
      case Op::Sinh:
      case Op::Cosh:
      case Op::Tanh:
      case Op::Asinh:
      case Op::Acosh:
      case Op::Atanh:
      case ANY_INTEGER_ONLY:
      case ANY_NUMBER_CONVERSION:
      case ANY_STRUCTURAL: break;
    }
    unexpected();
  }

 private:
  [[noreturn]] void unexpected() const { ir::unexpected(inst_.op, "the PTX printer"); }

  std::string opcode(std::string_view name, char kind) const {
    return fmt::format("{}.{}{}", name, kind, width_);
  }
  Register whole(std::string_view code) {
    return out_.define(inst_.type.width(), code, fmt::format("{}", fmt::join(operands_, ", ")));
  }
  Register typed(std::string_view name, char kind = 'f') { return whole(opcode(name, kind)); }

  Register within_domain(std::string_view name, char kind) {
    if (!inst_.is_relaxed()) unexpected();
    return typed(name, kind);
  }

  /// The assembler would divide at run time, even by a power of two. The method is Granlund and
  /// Montgomery's.
  Register by_constant(std::uint64_t divisor) {
    const Register& dividend = operands_[0];
    const auto emit = [&](std::string_view name, const auto&... operands) {
      return out_.define(width_, opcode(name, name == "and" ? 'b' : 'u'), operands...);
    };
    const int bits = static_cast<int>(std::bit_width(divisor - 1));
    if (std::has_single_bit(divisor))
      return inst_.op == Op::URem ? emit("and", dividend, divisor - 1)
                                  : emit("shr", dividend, bits);
    const Register high =
        emit("mul.hi", dividend, fmt::format("{:#x}", reciprocal(divisor, bits, width_)));
    const Register half = emit("shr", emit("sub", dividend, high), 1);
    const Register quotient = emit("shr", emit("add", half, high), bits - 1);
    return inst_.op == Op::UDiv ? quotient
                                : emit("sub", dividend, emit("mul.lo", quotient, divisor));
  }

  Register shift(std::string_view name, char kind) {
    Register count = width_ == 32 ? operands_[1] : out_.define(32, "cvt.u32.u64", operands_[1]);
    if (!inst_.is_relaxed()) count = out_.define(32, "and.b32", count, width_ - 1);
    return out_.define(width_, opcode(name, kind), operands_[0], count);
  }

  Register select() {
    return out_.define(width_, opcode("selp", 'b'), operands_[1], operands_[2], operands_[0]);
  }

  Register either_is_nan() {
    return out_.define(1, opcode("setp.nan", 'f'), operands_.front(), operands_.back());
  }

  Register unless_nan(const Register& value, std::string_view instead) {
    const Register is_nan = either_is_nan();
    return out_.define(width_, opcode("selp", 'b'), instead, value, is_nan);
  }

  /// The instructions take -0 to be less than 0, but pass over a NaN unless they are told not to.
  Register extreme(std::string_view name) {
    if (inst_.is_relaxed()) return typed(name);
    if (width_ == 32 && out_.capability >= 80) return typed(fmt::format("{}.NaN", name));
    return unless_nan(typed(name), width_ == 32 ? "0x7FC00000" : "0x7FF8000000000000");
  }

  /// The instruction saturates, but makes 0 of a NaN only in 32 bits.
  Register to_integer(char kind) {
    const Register bare = typed(opcode("cvt.rzi", kind));
    return inst_.is_relaxed() || width_ == 32 ? bare : unless_nan(bare, "0");
  }

  Writer& out_;
  const ir::Inst& inst_;
  const ir::Inst& first_;
  const ir::Inst& last_;
  int width_;
  const Registers& operands_;
};

}  // namespace

Register write_arithmetic(Writer& out, const ir::Function& program, const ir::Inst& inst,
                          const Registers& operands) {
  Selector selector(out, program, inst, operands);
  const ir::Type data = program[inst.operands.back()].type;
  return data.is_float()     ? selector.on_floats(program.math)
         : data.is_integer() ? selector.on_integers()
                             : selector.on_truths();
}

}  // namespace cellwise::codegen::ptx
