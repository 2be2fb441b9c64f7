#include "codegen/shader/expressions.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>

#include "cellwise/error.hpp"
#include "codegen/shader.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {
namespace {

using ir::Op;
using ir::Scalar;

std::string_view common_spelling(Op op, Scalar operand) {
  switch (op) {
    case Op::Add: return "{0} + {1}";
    case Op::Sub: return "{0} - {1}";
    case Op::Mul: return "{0} * {1}";
    case Op::Div: return "{0} / {1}";
    case Op::Rem: return ir::Type{operand}.is_integer() ? "{0} % {1}" : "";
    case Op::Min: return "min({0}, {1})";
    case Op::Max: return "max({0}, {1})";
    case Op::Neg: return "-{0}";
    case Op::Abs: return "abs({0})";
    case Op::UDiv: return "{int}({uint}({0}) / {uint}({1}))";
    case Op::URem: return "{int}({uint}({0}) % {uint}({1}))";
    case Op::UMin: return "{int}(min({uint}({0}), {uint}({1})))";
    case Op::UMax: return "{int}(max({uint}({0}), {uint}({1})))";
    case Op::Shl: return "{0} << {uint}({1})";
    case Op::Shr: return "{0} >> {uint}({1})";
    case Op::UShr: return "{int}({uint}({0}) >> {uint}({1}))";
    case Op::And: return "{0} & {1}";
    case Op::Or: return "{0} | {1}";
    case Op::Xor: return operand == Scalar::Bool ? "{0} != {1}" : "{0} ^ {1}";
    case Op::Not: return operand == Scalar::Bool ? "!{0}" : "~{0}";
    case Op::Eq: return "{0} == {1}";
    case Op::Ne: return "{0} != {1}";
    case Op::Lt: return "{0} < {1}";
    case Op::Le: return "{0} <= {1}";
    case Op::ULt: return "{uint}({0}) < {uint}({1})";
    case Op::ULe: return "{uint}({0}) <= {uint}({1})";
    case Op::Floor: return "floor({0})";
    case Op::Ceil: return "ceil({0})";
    case Op::Trunc: return "trunc({0})";
    case Op::Sqrt: return "sqrt({0})";
    case Op::Exp2: return "exp2({0})";
    case Op::Log2: return "log2({0})";
    case Op::Sin: return "sin({0})";
    case Op::Cos: return "cos({0})";
    case Op::IntToFloat: return "{float}({0})";
    case Op::UintToFloat: return "{float}({uint}({0}))";
    case Op::FloatToInt: return "{int}({0})";
    case Op::FloatToUint: return "{int}({uint}({0}))";
    // Each dialect has its own spelling.
    case Op::Clz:
    case Op::Select:
    case Op::RoundEven:
    case Op::MulAdd:
    case Op::InverseSqrt:
    case Op::Bitcast:
    // expand_math leaves none of these.
    case Op::IsNan:
    case Op::Fma:
    case Op::Round:
    case Op::Sign:
    case Op::WrapToInt:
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
    case ANY_NUMBER_CONVERSION:
    case ANY_RESIZING:
    case ANY_STRUCTURAL: break;
  }
  return "";
}

std::string parenthesise_negative(const std::string& literal) {
  return literal.front() == '-' ? "(" + literal + ")" : literal;
}

}  // namespace

bool has_literal(float value) {
  if (std::bit_cast<std::int32_t>(value) == 0) return true;
  // Some compilers lose the sign of zero, and the largest float's digits overflow. Firefox takes
  // anything below 1e-37 for zero, and hands its driver only eight digits of a fraction.
  constexpr double kLeast = 1e-37;
  const float size = std::abs(value);
  if (std::isnan(size) || size < kLeast || size >= std::numeric_limits<float>::max()) return false;
  if (size == std::floor(size)) return true;
  const int scale = 7 - static_cast<int>(std::floor(std::log10(static_cast<double>(size))));
  const double unit = std::pow(10.0, scale);
  return static_cast<float>(std::nearbyint(size * unit) / unit) == size;
}

std::string float_digits(float value) {
  // Nine digits survive a compiler that rounds to double first; the shortest form may not.
  const std::string digits = fmt::format("{:.9g}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string ShaderExpressions::integer(ir::Bits bits, int width) const {
  const std::int64_t value = width == 64 ? bits : static_cast<std::int32_t>(bits);
  const std::string_view suffix = dialect_.integer_suffix(width);
  // A minus sign is an operator, and the least integer's digits are out of range.
  if (value == std::numeric_limits<std::int64_t>::min() >> (64 - width)) {
    return fmt::format("({0}{1} - 1{1})", value + 1, suffix);
  }
  return parenthesise_negative(fmt::format("{}{}", value, suffix));
}

std::string ShaderExpressions::word_as(ir::Type type, const std::string& word) const {
  if (!type.is_float()) return word;
  return operation(Op::Bitcast, type.width() == 64 ? Scalar::Int64 : Scalar::Int32, {word});
}

std::string ShaderExpressions::constant(ir::Type type, ir::Bits bits) const {
  if (type.lanes > 1) {
    return fmt::format("{}({})", dialect_.type(type), constant(type.with_lanes(1), bits));
  }
  const auto word = static_cast<std::int32_t>(bits);
  switch (type.scalar) {
    case Scalar::Bool: return bits != 0 ? "true" : "false";
    case Scalar::Int32:
    case Scalar::Int64: return integer(bits, type.width());
    case Scalar::Float32: {
      const auto real = std::bit_cast<float>(word);
      return has_literal(real) ? parenthesise_negative(float_digits(real) + "f")
                               : opaque(type, bits);
    }
    case Scalar::Float64: return opaque(type, bits);
    case Scalar::Void:
    case Scalar::Number: break;
  }
  throw InternalError("shaders have no such constants");
}

std::string ShaderExpressions::opaque(ir::Type type, ir::Bits bits) const {
  const std::string zero = uniform(ir::slot::kZero, ir::kInt32);
  if (type == ir::kBool) return fmt::format("({} {} 0)", zero, bits != 0 ? "==" : "!=");
  const std::string mask = type.width() == 64 ? operation(Op::Extend, Scalar::Int32, {zero}) : zero;
  return word_as(type, fmt::format("({} ^ {})", integer(bits, type.width()), mask));
}

std::string ShaderExpressions::uniform(int slot, ir::Type type) const {
  return word_as(type, fmt::format("{}[{}].{}", kUniformBlockName, slot / 4, "xyzw"[slot % 4]));
}

std::string ShaderExpressions::operation(Op op, Scalar scalar,
                                         std::vector<std::string> operands) const {
  std::string_view spelling = dialect_.spelling(op, scalar);
  if (spelling.empty()) spelling = common_spelling(op, scalar);
  if (spelling.empty()) throw InternalError(fmt::format("shaders have no {}", info(op).name));

  operands.resize(3);
  const bool is_long = ir::Type{scalar}.width() == 64;
  return fmt::format(fmt::runtime(spelling), operands[0], operands[1], operands[2],
                     fmt::arg("int", dialect_.type(is_long ? ir::kInt64 : ir::kInt32)),
                     fmt::arg("uint", dialect_.unsigned_type(is_long ? 64 : 32)),
                     fmt::arg("float", dialect_.type(is_long ? ir::kFloat64 : ir::kFloat32)));
}

}  // namespace cellwise::codegen
