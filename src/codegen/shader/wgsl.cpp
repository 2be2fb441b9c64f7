#include <fmt/core.h>

#include "codegen/shader.hpp"
#include "codegen/shader/dialect.hpp"

namespace cellwise::codegen {
namespace {

using ir::Op;
using ir::Scalar;

class Wgsl final : public Dialect {
 public:
  ir::NativeFunction::Language language() const override {
    return ir::NativeFunction::Language::Wgsl;
  }

  std::string type(ir::Type type) const override {
    const auto named = [&](const char* scalar) {
      return type.lanes == 1 ? scalar : fmt::format("vec{}<{}>", type.lanes, scalar);
    };
    switch (type.scalar) {
      case Scalar::Bool: return named("bool");
      case Scalar::Int32: return named("i32");
      case Scalar::Float32: return named("f32");
      // These two are wgpu's additions.
      case Scalar::Int64: return named("i64");
      case Scalar::Float64: return named("f64");
      case Scalar::Void:
      case Scalar::Number: break;
    }
    throw InternalError(fmt::format("WGSL has no type {}", info(type.scalar).name));
  }

  std::string_view unsigned_type(int width) const override { return width == 64 ? "u64" : "u32"; }
  std::string_view integer_suffix(int width) const override { return width == 64 ? "li" : "i"; }
  bool is_eager() const override { return true; }

  std::string_view spelling(Op op, Scalar operand) const override {
    // wgpu makes `!=` false for a NaN.
    if (op == Op::Ne && operand == Scalar::Float32) return "!({0} == {1})";
    if (op == Op::Clz) return "countLeadingZeros({0})";
    if (op == Op::Select) return "select({2}, {1}, {0})";
    if (op == Op::RoundEven) return "round({0})";
    if (op == Op::MulAdd) return "fma({0}, {1}, {2})";
    if (op == Op::InverseSqrt) return "inverseSqrt({0})";
    const bool is_float = ir::Type{operand}.is_float();
    if (op == Op::Extend) return is_float ? "f64({0})" : "i64({0})";
    if (op == Op::UExtend) return "i64(u64(u32({0})))";
    if (op == Op::Narrow) return is_float ? "f32({0})" : "i32({0})";
    if (is_shift(op) && operand == Scalar::Int64) {
      return op == Op::Shl   ? "{0} << u32({1})"
             : op == Op::Shr ? "{0} >> u32({1})"
                             : "i64(u64({0}) >> u32({1}))";
    }
    if (op != Op::Bitcast) return "";
    return is_float ? "bitcast<{int}>({0})" : "bitcast<{float}>({0})";
  }

  std::string atomic_place(const std::string& element) const override { return "&" + element; }
  std::string atomic_load(const std::string& element) const override {
    return "atomicLoad(&" + element + ")";
  }
  // The exchange is weak: it may fail although the word held what was expected.
  std::vector<std::string> compare_exchange(const std::string& name, const std::string& place,
                                            const std::string& expected,
                                            const std::string& value) const override {
    return {
        fmt::format("let {}w = atomicCompareExchangeWeak(&{}, {}, {});", name, place, expected,
                    value),
        fmt::format("let {0} = {0}w.old_value ^ i32(!{0}w.exchanged & ({0}w.old_value == {1}));",
                    name, expected)};
  }
  std::string_view barrier() const override { return "workgroupBarrier();"; }
  std::string exchange(const std::string& value, const std::string& distance) const override {
    return fmt::format("subgroupShuffleXor({}, u32({}))", value, distance);
  }

  std::string value(const std::string& name, ir::Type /*type*/,
                    const std::string& expression) const override {
    return fmt::format("let {} = {};", name, expression);
  }

  std::string variable(const std::string& name, ir::Variable variable) const override {
    if (variable.length == 0) return fmt::format("var {}: {};", name, type(variable.type));
    return fmt::format("var {}: array<{}, {}>;", name, type(variable.type), variable.length);
  }

  std::string counter(const std::string& name) const override { return "var " + name + " = 0i"; }

  std::string preamble(int uniform_binding, int uniform_vectors) const override {
    return fmt::format("@group(0) @binding({}) var<uniform> {}: array<vec4<i32>, {}>;",
                       uniform_binding, kUniformBlockName, uniform_vectors);
  }

  std::string global(const GlobalArray& array) const override {
    const std::string element = array.atomic ? "atomic<i32>" : type(array.element);
    if (!array.binding) {
      return fmt::format("var<workgroup> {}: array<{}, {}>;", array.name, element, array.length);
    }
    return fmt::format("@group(0) @binding({}) var<storage, {}> {}: array<{}>;", *array.binding,
                       array.written ? "read_write" : "read", array.name, element);
  }

  std::string entry_point(const ir::Extent3& threads) const override {
    return fmt::format(
        "@compute @workgroup_size({}, {}, {})\n"
        "fn main(@builtin(workgroup_id) {}: vec3<u32>,\n"
        "        @builtin(local_invocation_id) {}: vec3<u32>) {{",
        threads[0], threads[1], threads[2], group_id(), thread_id());
  }

  std::string_view group_id() const override { return "cw_group"; }
  std::string_view thread_id() const override { return "cw_thread"; }
};

}  // namespace

std::string print_wgsl(const ir::Function& program) { return print_shader(program, Wgsl()); }

}  // namespace cellwise::codegen
