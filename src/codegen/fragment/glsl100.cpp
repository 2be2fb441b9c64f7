// The GLSL ES 1.00 dialect. That language guarantees too little about ints, so every Int is held in
// a float.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/fragment/stage.hpp"
#include "codegen/shader.hpp"
#include "codegen/shader/expressions.hpp"
#include "codegen/shader/glsl.hpp"
#include "ir/traits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {
namespace {

using ir::Op;
using ir::Scalar;

std::string literal(float value) {
  if (std::isnan(value)) return "cw_known.w";
  if (std::signbit(value)) return value == 0 ? "(-cw_known.x)" : "(-" + literal(-value) + ")";
  if (std::isinf(value)) return "cw_known.z";
  if (has_literal(value) || !std::isnormal(value)) return float_digits(value);
  // `cw_known.y` keeps the factors from being folded into a literal, or reordered.
  const int exponent = std::ilogb(value);
  return fmt::format("(max({} * cw_known.y * 1.1920929e-7, cw_known.y) * cw_power({}.0))",
                     float_digits(std::ldexp(value, 23 - exponent)), exponent);
}

std::string_view int_spelling(Op op) {
  switch (op) {
    case Op::Div: return "cw_signed_division({0}, {1}).x";
    case Op::Rem: return "cw_signed_division({0}, {1}).y";
    case Op::UDiv: return "cw_division({0}, {1}).x";
    case Op::URem: return "cw_division({0}, {1}).y";
    case Op::Min: return "min({0}, {1})";
    case Op::Max: return "max({0}, {1})";
    case Op::UMin: return "cw_below({0}, {1}) ? {0} : {1}";
    case Op::UMax: return "cw_below({0}, {1}) ? {1} : {0}";
    case Op::Shl: return "{0} * cw_power(cw_count({1}))";
    case Op::Shr: return "floor({0} * cw_power(-cw_count({1})))";
    case Op::UShr: return "cw_unsigned_shift({0}, cw_count({1}))";
    case Op::And: return "cw_bitwise({0}, {1}, 0.0, 1.0)";
    case Op::Or: return "cw_bitwise({0}, {1}, 1.0, -1.0)";
    case Op::Xor: return "cw_bitwise({0}, {1}, 1.0, -2.0)";
    case Op::Not: return "-1.0 - {0}";
    case Op::Eq: return "{0} == {1}";
    case Op::Ne: return "{0} != {1}";
    case Op::Lt: return "{0} < {1}";
    case Op::Le: return "{0} <= {1}";
    case Op::ULt: return "cw_below({0}, {1})";
    case Op::ULe: return "!cw_below({1}, {0})";
    // An Int that is held in a float may be -0. Adding zero makes it +0.
    case Op::IntToFloat: return "{0} + cw_known.x";
    case Op::UintToFloat: return "{0} + ({0} < 0.0 ? 4294967296.0 : cw_known.x)";
    case Op::Add: return "{0} + {1}";
    case Op::Sub: return "{0} - {1}";
    case Op::Mul: return "{0} * {1}";
    case Op::Neg: return "-{0}";
    case Op::Abs: return "abs({0})";
    case Op::Select: return "{0} ? {1} : {2}";
    // confine_to_floats refuses the first two.
    case Op::Clz:
    case Op::Bitcast:
    case ANY_FLOAT_ONLY:
    case ANY_NUMBER_CONVERSION:
    case ANY_RESIZING:
    case ANY_STRUCTURAL: break;
  }
  ir::unexpected(op, "the GLSL ES 1.00 printer");
}

/// Empty where the prologue has a function by the name of the operation.
std::string_view float_spelling(Op op) {
  switch (op) {
    // Hide the operand and the result, or the driver's compiler may assume that there is no NaN.
    case Op::Eq: return "cw_is({0} == {1} * cw_known.y)";
    case Op::Ne: return "cw_not({0} == {1} * cw_known.y)";
    case Op::Lt: return "cw_is({0} < {1} * cw_known.y)";
    case Op::Le: return "cw_is({0} <= {1} * cw_known.y)";
    case Op::IsNan: return "cw_is_nan({0})";
    case Op::Floor: return "floor({0})";
    case Op::Ceil: return "ceil({0})";
    case Op::MulAdd: return "{0} * {1} + {2}";
    case Op::InverseSqrt: return "inversesqrt({0})";
    case Op::FloatToInt: return "cw_is_nan({0}) ? 0.0 : cw_trunc({0})";
    case Op::FloatToUint: return "cw_is(0.0 < {0} * cw_known.y) ? floor({0}) : 0.0";
    case Op::WrapToInt: return "cw_is(abs({0}) < cw_known.z) ? cw_trunc({0}) : 0.0";
    case Op::RoundEven: return "cw_round_even({0})";
    // The rest are the hardware's approximations, for fast math alone.
    case Op::Cbrt: return "{0} == 0.0 ? {0} : sign({0}) * pow(abs({0}), 1.0 / 3.0)";
    case Op::Hypot: return "length(vec2({0}, {1}))";
    case Op::Exp: return "exp({0})";
    case Op::Exp2: return "exp2({0})";
    case Op::Expm1: return "exp({0}) - 1.0";
    case Op::Log: return "log({0})";
    case Op::Log2: return "log2({0})";
    case Op::Log10: return "log2({0}) * 0.301029996";
    case Op::Log1p: return "log(1.0 + {0})";
    case Op::Sin: return "sin({0})";
    case Op::Cos: return "cos({0})";
    case Op::Tan: return "tan({0})";
    case Op::Asin: return "asin({0})";
    case Op::Acos: return "acos({0})";
    case Op::Atan: return "atan({0})";
    case Op::Atan2: return "{0} == 0.0 && {1} == 0.0 ? 0.0 : atan({0}, {1})";
    case Op::Sinh: return "0.5 * (exp({0}) - exp(-{0}))";
    case Op::Cosh: return "0.5 * (exp({0}) + exp(-{0}))";
    case Op::Tanh: return "sign({0}) * (1.0 - 2.0 / (exp(2.0 * abs({0})) + 1.0))";
    case Op::Asinh: return "sign({0}) * log(abs({0}) + sqrt({0} * {0} + 1.0))";
    case Op::Acosh: return "log({0} + sqrt({0} * {0} - 1.0))";
    case Op::Atanh: return "0.5 * log((1.0 + {0}) / (1.0 - {0}))";
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Neg:
    case Op::Abs:
    case Op::Select: return int_spelling(op);
    case Op::Div:
    case Op::Rem:
    case Op::Min:
    case Op::Max:
    case Op::Trunc:
    case Op::Round:
    case Op::Sign:
    case Op::Sqrt:
    case Op::Pow: return "";
    case Op::Fma: throw DeviceError("gles20 cannot round an fma only once; use another device");
    case Op::Bitcast:
    case ANY_INTEGER_ONLY:
    case ANY_NUMBER_CONVERSION:
    case ANY_RESIZING:
    case ANY_STRUCTURAL: break;
  }
  ir::unexpected(op, "the GLSL ES 1.00 printer");
}

/// In strict math each operation is rounded separately. Operands are hidden from the driver's
/// compiler, which would fold x - x to 0 even for an infinity.
std::string_view strict_spelling(Op op) {
  if (op == Op::Add) return "cw_pin(cw_pin({0}) + cw_pin({1}))";
  if (op == Op::Sub) return "cw_pin(cw_pin({0}) + cw_pin(-{1}))";
  if (op == Op::Mul) return "cw_pin(cw_pin({0}) * cw_pin({1}))";
  return op == Op::MulAdd ? "cw_pin(cw_pin(cw_pin({0}) * cw_pin({1})) + cw_pin({2}))" : "";
}

std::string_view bool_spelling(Op op) {
  if (op == Op::And) return "{0} && {1}";
  if (op == Op::Or) return "{0} || {1}";
  if (op == Op::Xor) return "{0} != {1}";
  return op == Op::Not ? "cw_not({0})" : int_spelling(op);
}

std::string_view spelling_of(Op op, Scalar operand) {
  switch (operand) {
    case Scalar::Bool: return bool_spelling(op);
    case Scalar::Int32: return int_spelling(op);
    case Scalar::Float32: return float_spelling(op);
    case Scalar::Void:
    case Scalar::Int64:
    case Scalar::Float64:
    case Scalar::Number: break;
  }
  ir::unexpected(op, "the GLSL ES 1.00 printer");
}

/// The constant's value as a float, which is how integers are held too.
float value_of(const ir::Inst& constant) {
  return constant.type.is_float() ? constant.float32() : static_cast<float>(constant.bits());
}

class Glsl100 final : public Glsl {
 public:
  explicit Glsl100(const Stage& stage) : stage_(stage), program_(stage.program) {}

  std::string type(ir::Type of) const override {
    return Glsl::type(of.scalar == Scalar::Int32 ? ir::kFloat32.with_lanes(of.lanes) : of);
  }

  std::string counter(const std::string& name) const override { return "float " + name + " = 0.0"; }

  std::string instruction(const ir::Inst& inst,
                          const std::vector<std::string>& operands) const override {
    switch (inst.op) {
      case ANY_ELEMENTWISE: return elementwise(inst, operands);
      case Op::Constant: return constant(inst);
      case Op::Uniform:
        return fmt::format("{}[{}].{}", kUniformBlockName, inst.slot() / 4,
                           "xyzw"[inst.slot() % 4]);
      case Op::ThreadId: return "min(cw_texel(), cw_last)";
      case Op::GetAt: return fmt::format("var{}[int({})]", inst.variable(), operands[0]);
      case Op::SetAt:
        return fmt::format("var{}[int({})] = {};", inst.variable(), operands[0], operands[1]);
      // Leave the loop after a fault too: the values are then garbage, and it might never end.
      case Op::BreakIf:
        return stage_.draw.can_fault ? fmt::format("if ({} || cw_mark.x > 0.0) break;", operands[0])
                                     : "";
      case Op::Call: return call(inst, operands);
      case Op::Load:
        return fmt::format("cw_load_{0}(cw_input{1}, cw_input{1}_size, {2})", storage(inst),
                           stage_.places[inst.buffer()], operands[0]);
      case Op::Store:
        return fmt::format("gl_FragColor = cw_store_{}({});", storage(inst), operands[1]);
      case Op::Fault:
        return fmt::format("if ({} && cw_mark.x == 0.0) cw_mark = vec2({}, {});", operands[0],
                           inst.site() + 1, operands[2]);
        // These are as in any GLSL.
      case Op::Opaque:
      case Op::Cell:
      case Op::GroupId:
      case Op::Get:
      case Op::Set:
      case Op::If:
      case Op::Scope:
      case Op::Loop:
      case Op::For:
      case Op::Exit:
      case Op::Read:
      case Op::Yield:
      case ANY_WRITTEN_OR_UNFOLDED:
      case Op::Atomic:
      case Op::CompareExchange:
      case Op::Prefetch:
      case ANY_COOPERATION:
      case ANY_SCHEDULING:
      case ANY_LANE_OPERATION: break;
    }
    return "";
  }

  std::string print() const {
    std::string text =
        fmt::format("{}\nuniform vec4 {}[{}];\nuniform float cw_last;\n", prologue100(),
                    kUniformBlockName, (ir::slot::count(program_) + 3) / 4);
    for (std::size_t unit = 0; unit < stage_.samplers.size(); ++unit) {
      text += fmt::format("uniform sampler2D cw_input{0};\nuniform vec2 cw_input{0}_size;\n", unit);
    }
    text += print_natives(program_, *this);
    const std::string body = print_statements(program_, *this);
    if (!stage_.draw.can_fault) return fmt::format("{}\nvoid main() {{\n{}}}\n", text, body);
    return fmt::format(
        "{}uniform float cw_marking;\n\nvoid main() {{\n  vec2 cw_mark = vec2(0.0);\n{}"
        "  if (cw_marking > 0.5) gl_FragColor = cw_store_mark(cw_mark);\n}}\n",
        text, body);
  }

 private:
  std::string_view storage(const ir::Inst& access) const {
    const Storage stored = program_.buffers[access.buffer()].storage;
    return name_of(stored == Storage::Uint32 ? Storage::Int32 : stored);
  }

  std::string constant(const ir::Inst& inst) const {
    const char* truth = inst.bits() != 0 ? "true" : "false";
    const std::string scalar = inst.type.scalar == Scalar::Bool ? truth : literal(value_of(inst));
    return inst.type.lanes == 1 ? scalar : fmt::format("{}({})", type(inst.type), scalar);
  }

  std::string elementwise(const ir::Inst& inst, std::vector<std::string> operands) const {
    const ir::Inst& last = program_[inst.operands.back()];
    if (last.op == Op::Constant && operands.size() == 2) {
      std::string cheap = by_power_of_two(inst, operands[0], value_of(last));
      if (!cheap.empty()) return cheap;
    }
    const bool strict = program_.math == MathMode::Strict && inst.type == ir::kFloat32;
    std::string_view form = strict ? strict_spelling(inst.op) : "";
    if (form.empty()) form = spelling_of(inst.op, last.type.scalar);
    if (form.empty()) {
      return fmt::format("cw_{}({}{})", info(inst.op).name, operands[0],
                         operands.size() > 1 ? ", " + operands[1] : "");
    }
    operands.resize(3);
    return fmt::format(fmt::runtime(form), operands[0], operands[1], operands[2]);
  }

  /// Scaling by a power of two is exact, which saves a long division or a walk over the bits.
  static std::string by_power_of_two(const ir::Inst& inst, const std::string& a, float b) {
    const float factor = inst.op == Op::And ? b + 1 : b;
    int exponent = 0;
    if (std::frexp(factor, &exponent) != 0.5F || std::abs(exponent) > 100) return "";
    const std::string scaled = fmt::format("{} * {}", a, literal(1 / factor));
    if (inst.type == ir::kFloat32) return inst.op == Op::Div ? scaled : "";
    if (inst.op == Op::UDiv) return fmt::format("floor({})", scaled);
    if (inst.type != ir::kInt32 || (inst.op != Op::URem && inst.op != Op::And)) return "";
    return fmt::format("{} - floor({}) * {}", a, scaled, literal(factor));
  }

  /// A native function takes and returns true ints, so convert them.
  std::string call(const ir::Inst& inst, const std::vector<std::string>& operands) const {
    const ir::NativeFunction& native = program_.natives[inst.callee()];
    std::string list;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      list +=
          fmt::format("{}{}({})", i > 0 ? ", " : "", Glsl::type(native.parameters[i]), operands[i]);
    }
    return fmt::format("{}({}({}))", type(inst.type), native.name, list);
  }

  const Stage& stage_;
  const ir::Function& program_;
};

}  // namespace

std::string print_glsl100(const Stage& stage) {
  ir::require_form(stage.program,
                   {.with = kShaderForm.with | ir::trait::kConfined,
                    .without = kShaderForm.without | ir::trait::kRunTimeLoops},
                   "the GLSL ES 1.00 printer");
  return Glsl100(stage).print();
}

}  // namespace cellwise::codegen
