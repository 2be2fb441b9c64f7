#pragma once

#include <fmt/core.h>

#include "codegen/shader.hpp"
#include "codegen/shader/dialect.hpp"

namespace cellwise::codegen {

/// The GLSL ES 3.10 dialect. The dialects of fragment shaders derive from it.
class Glsl : public Dialect {
 public:
  using Op = ir::Op;
  using Scalar = ir::Scalar;

  ir::NativeFunction::Language language() const override {
    return ir::NativeFunction::Language::Glsl;
  }

  std::string type(ir::Type type) const override {
    const auto named = [&](std::string_view scalar, std::string_view vector) {
      return type.lanes == 1 ? std::string(scalar) : fmt::format("{}{}", vector, type.lanes);
    };
    switch (type.scalar) {
      case Scalar::Bool: return named("bool", "bvec");
      case Scalar::Int32: return named("int", "ivec");
      case Scalar::Float32: return named("float", "vec");
      case Scalar::Void:
      case Scalar::Int64:
      case Scalar::Float64:
      case Scalar::Number: break;
    }
    throw InternalError(fmt::format("GLSL has no type {}", info(type.scalar).name));
  }

  std::string_view unsigned_type(int /*width*/) const override { return "uint"; }
  std::string_view integer_suffix(int /*width*/) const override { return ""; }

  std::string_view spelling(Op op, Scalar operand) const override {
    if (op == Op::And && operand == Scalar::Bool) return "{0} && {1}";
    if (op == Op::Or && operand == Scalar::Bool) return "{0} || {1}";
    if (op == Op::Clz) return "31 - findMSB(uint({0}))";
    if (op == Op::Select) return "{0} ? {1} : {2}";
    if (op == Op::RoundEven) return "roundEven({0})";
    if (op == Op::MulAdd) return "{0} * {1} + {2}";
    if (op == Op::InverseSqrt) return "inversesqrt({0})";
    if (op != Op::Bitcast) return "";
    return operand == Scalar::Int32 ? "intBitsToFloat({0})" : "floatBitsToInt({0})";
  }

  std::string atomic_place(const std::string& element) const override { return element; }
  std::string atomic_load(const std::string& element) const override { return element; }
  std::vector<std::string> compare_exchange(const std::string& name, const std::string& place,
                                            const std::string& expected,
                                            const std::string& value) const override {
    return {fmt::format("int {} = atomicCompSwap({}, {}, {});", name, place, expected, value)};
  }
  // barrier() should order shared memory by itself, but Mesa moves a load past it to its only use.
  std::string_view barrier() const override { return "memoryBarrierShared(); barrier();"; }

  std::string value(const std::string& name, ir::Type of,
                    const std::string& expression) const override {
    return fmt::format("{} {} = {};", type(of), name, expression);
  }

  std::string variable(const std::string& name, ir::Variable variable) const override {
    if (variable.length == 0) return value(name, variable.type, type(variable.type) + "(0)");
    // There is no initialiser, since Mesa's compile time is quadratic in an initialiser's length.
    return fmt::format("{} {}[{}];", type(variable.type), name, variable.length);
  }

  std::string counter(const std::string& name) const override { return "int " + name + " = 0"; }

  std::string preamble(int /*uniform_binding*/, int uniform_vectors) const override {
    return fmt::format(
        "#version 310 es\n"
        "precision highp float;\n"
        "precision highp int;\n\n"
        "uniform ivec4 {}[{}];",
        kUniformBlockName, uniform_vectors);
  }

  std::string global(const GlobalArray& array) const override {
    if (!array.binding) {
      return fmt::format("shared {} {}[{}];", type(array.element), array.name, array.length);
    }
    // A plain read need not see what other threads wrote, unless the buffer is coherent.
    const char* access = array.atomic ? "coherent " : array.written ? "" : "readonly restrict ";
    return fmt::format("layout(std430, binding = {0}) {1}buffer {2}_block {{ {3} {2}[]; }};",
                       *array.binding, access, array.name, type(array.element));
  }

  std::string entry_point(const ir::Extent3& threads) const override {
    return fmt::format(
        "layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;\n"
        "void main() {{",
        threads[0], threads[1], threads[2]);
  }

  std::string_view group_id() const override { return "gl_WorkGroupID"; }
  std::string_view thread_id() const override { return "gl_LocalInvocationID"; }
};

}  // namespace cellwise::codegen
