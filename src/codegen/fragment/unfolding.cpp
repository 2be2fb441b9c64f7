#include <fmt/core.h>

#include "codegen/fragment/stage.hpp"

namespace cellwise::codegen {

std::string unfolding(const ir::Target& target, bool bytes) {
  if (target.only_floats) {
    return fmt::format(R"(#version 100
{}{}
uniform sampler2D cw_array;
uniform vec2 cw_array_size;
void main() {{
  gl_FragColor = cw_load(cw_array, cw_array_size, dot(floor(uv * cw_size), vec2(1.0, cw_size.x)));
}})",
                       kPackingGlsl, kArithmeticGlsl);
  }
  return fmt::format(R"(#version 300 es
precision highp float;
precision highp int;
uniform highp {0}sampler2D cw_array;
uniform vec2 cw_size;
out vec4 color;
{1} word(int at) {{
  return texelFetch(cw_array, ivec2(at / {2} % {3}, at / {2} / {3}), 0)[at % {2}];
}}
void main() {{
  int at = int(gl_FragCoord.y) * int(cw_size.x) + int(gl_FragCoord.x);
  color = {4};
}})",
                     bytes ? "i" : "", bytes ? "int" : "float", target.texel_words, kTextureWidth,
                     bytes ? "vec4(ivec4(word(at)) >> ivec4(0, 8, 16, 24) & 255) / 255.0"
                           : "vec4(word(4 * at), word(4 * at + 1), word(4 * at + 2), "
                             "word(4 * at + 3))");
}

}  // namespace cellwise::codegen
