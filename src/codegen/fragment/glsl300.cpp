// The GLSL ES 3.00 dialect, in which loads fetch texels and stores write colour attachments.

#include <fmt/core.h>

#include "codegen/fragment/stage.hpp"
#include "codegen/shader.hpp"
#include "codegen/shader/glsl.hpp"
#include "ir/traits.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {
namespace {

using ir::Op;

constexpr std::string_view kHeader = R"(#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp isampler2D;

ivec2 cw_place(int texel) {{ return ivec2(texel & {0}, uint(texel) / {1}u); }}

uniform ivec4 {2}[{3}];
uniform int cw_last;
)";

constexpr std::string_view kLeadingZeros = R"(int cw_clz(int x) {
  // Without the bit below the leading one, the conversion cannot round up to a power of two.
  uint bits = uint(x);
  return x == 0 ? 32 : 158 - (floatBitsToInt(float(bits & ~(bits >> 1))) >> 23);
}
)";

class Glsl300 final : public Glsl {
 public:
  Glsl300(const Stage& stage, const ir::Target& target) : stage_(stage), target_(target) {}

  std::string_view spelling(Op op, ir::Scalar operand) const override {
    return op == Op::Clz ? "cw_clz({0})" : Glsl::spelling(op, operand);
  }

  std::string instruction(const ir::Inst& inst,
                          const std::vector<std::string>& operands) const override {
    if (inst.op == Op::ThreadId) {
      return fmt::format("min(int(gl_FragCoord.y) * {} + int(gl_FragCoord.x), cw_last)",
                         kTextureWidth);
    }
    if (inst.op == Op::Load) return load(inst, operands[0]);
    if (inst.op == Op::Store) {
      return fmt::format("cw_output{} = {};", stage_.places[inst.buffer()], operands[1]);
    }
    if (inst.op != Op::Fault) return "";
    return fmt::format("if ({} && cw_mark.x == 0) cw_mark = ivec4(1, {}, {}, {});", operands[0],
                       inst.site(), operands[1], operands[2]);
  }

  std::string print() const {
    const ir::Function& program = stage_.program;
    std::string text = fmt::format(kHeader, kTextureWidth - 1, kTextureWidth, kUniformBlockName,
                                   (ir::slot::count(program) + 3) / 4);
    if (contains(program, program.body, Op::Clz)) text += kLeadingZeros;
    for (int unit = 0; const ir::Buffer& input : stage_.samplers) {
      text += fmt::format("uniform {}sampler2D cw_input{};\n",
                          input.storage == Storage::Float32 ? "" : "i", unit++);
    }
    int location = 0;
    for (const int output : stage_.draw.outputs) {
      const ir::Type number = ir::type_of(program.outputs[output].storage);
      text += fmt::format("layout(location = {0}) out {1} cw_output{0};\n", location++,
                          type(number.with_lanes(target_.texel_words)));
    }
    if (stage_.draw.can_fault) {
      text += fmt::format("layout(location = {}) out ivec4 cw_mark;\n", location);
    }
    return fmt::format("{}{}\nvoid main() {{\n{}{}}}\n", text, print_natives(program, *this),
                       stage_.draw.can_fault ? "  cw_mark = ivec4(0);\n" : "",
                       print_statements(program, *this));
  }

 private:
  std::string load(const ir::Inst& inst, const std::string& address) const {
    const auto fetch = [&](const std::string& texel) {
      return fmt::format("texelFetch(cw_input{}, cw_place({}), 0)", stage_.places[inst.buffer()],
                         texel);
    };
    if (target_.texel_words == 1) return fetch(address) + ".x";
    if (inst.type.lanes > 1) return fetch(address);
    return fmt::format("{}[{} & 3]", fetch(address + " >> 2"), address);
  }

  const Stage& stage_;
  const ir::Target& target_;
};

}  // namespace

std::string print_glsl300(const Stage& stage, const ir::Target& target) {
  ir::require_form(stage.program, kIntegerShaderForm, "the GLSL ES 3.00 printer");
  return Glsl300(stage, target).print();
}

}  // namespace cellwise::codegen
