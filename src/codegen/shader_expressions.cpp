#include "codegen/shader_expressions.hpp"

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
    case Op::Rem: return operand == Scalar::Int ? "{0} % {1}" : "";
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
    default: return "";
  }
}

/// Whether every shader compiler reads the decimal form back as these bits. They lose the sign of
/// zero and flush subnormals, and the digits of the largest float lie just above it.
bool has_literal(float value) {
  return std::bit_cast<std::int32_t>(value) == 0 ||
         (std::isnormal(value) && std::abs(value) < std::numeric_limits<float>::max());
}

std::string parenthesise_negative(const std::string& literal) {
  return literal.front() == '-' ? "(" + literal + ")" : literal;
}

}  // namespace

std::string float_digits(float value) {
  // Nine digits survive a compiler that rounds to double first; the shortest form may not.
  const std::string digits = fmt::format("{:.9g}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string ShaderExpressions::integer(std::int32_t value) const {
  // A minus sign is an operator, and 2147483648 is out of range.
  if (value == std::numeric_limits<std::int32_t>::min()) {
    return fmt::format("(-2147483647{0} - 1{0})", dialect_.integer_suffix());
  }
  return parenthesise_negative(fmt::format("{}{}", value, dialect_.integer_suffix()));
}

std::string ShaderExpressions::word_as(ir::Type type, const std::string& word) const {
  return type.scalar == Scalar::Float ? operation(Op::Bitcast, Scalar::Int, {word}) : word;
}

std::string ShaderExpressions::constant(ir::Type type, std::int32_t bits) const {
  if (type.lanes > 1) {
    return fmt::format("{}({})", dialect_.type(type), constant(type.with_lanes(1), bits));
  }
  if (type == ir::kBool) return bits != 0 ? "true" : "false";
  if (type == ir::kInt) return integer(bits);
  const auto real = std::bit_cast<float>(bits);
  return has_literal(real) ? parenthesise_negative(float_digits(real) + "f")
                           : hidden_constant(type, bits);
}

std::string ShaderExpressions::hidden_constant(ir::Type type, std::int32_t bits) const {
  const std::string zero = uniform(ir::slot::kZero, ir::kInt);
  if (type == ir::kBool) return fmt::format("({} {} 0)", zero, bits != 0 ? "==" : "!=");
  return word_as(type, fmt::format("({} ^ {})", integer(bits), zero));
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
  return fmt::format(fmt::runtime(spelling), operands[0], operands[1], operands[2],
                     fmt::arg("int", dialect_.type(ir::kInt)),
                     fmt::arg("uint", dialect_.unsigned_type()),
                     fmt::arg("float", dialect_.type(ir::kFloat)),
                     fmt::arg("hidden_true", hidden_constant(ir::kBool, 1)));
}

}  // namespace cellwise::codegen
