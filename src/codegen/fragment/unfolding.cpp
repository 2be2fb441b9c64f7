// Shaders that convert between images and arrays, whose textures all have rows of one fixed width.

#include <fmt/core.h>

#include "codegen/fragment/stage.hpp"

namespace cellwise::codegen {
namespace {

constexpr std::string_view kPrecisions300 = R"(#version 300 es
precision highp float;
precision highp int;
uniform vec2 cw_size;
)";

/// Defines `colour_at(place)`, which takes whole coordinates.
std::string array_reader(const ir::Target& target, bool bytes) {
  if (target.only_floats) {
    return prologue100() + fmt::format(R"(
uniform sampler2D cw_array;
uniform vec2 cw_array_size;
vec4 word(float at) {{ return cw_load(cw_array, cw_array_size, at); }}
float number(float at) {{ return cw_unpack(word(at)); }}
vec4 colour_at(vec2 place) {{
  float at = dot(place, vec2(1.0, cw_size.x));
  return {};
}}
#define PLACE floor(uv * cw_size)
#define COLOUR gl_FragColor
)",
                                       bytes ? "word(at)"
                                             : "vec4(number(4.0 * at), number(4.0 * at + 1.0), "
                                               "number(4.0 * at + 2.0), number(4.0 * at + 3.0))");
  }
  return fmt::format(R"({0}uniform highp {1}sampler2D cw_array;
{2} word(int at) {{
  return texelFetch(cw_array, ivec2(at / {3} % {4}, at / {3} / {4}), 0)[at % {3}];
}}
vec4 colour_at(vec2 place) {{
  int at = int(place.y) * int(cw_size.x) + int(place.x);
  return {5};
}}
#define PLACE floor(gl_FragCoord.xy)
out vec4 COLOUR;
)",
                     kPrecisions300, bytes ? "i" : "", bytes ? "int" : "float", target.texel_words,
                     kTextureWidth,
                     bytes ? "vec4(ivec4(word(at)) >> ivec4(0, 8, 16, 24) & 255) / 255.0"
                           : "vec4(word(4 * at), word(4 * at + 1), word(4 * at + 2), "
                             "word(4 * at + 3))");
}

}  // namespace

std::string unfolding(const ir::Target& target, bool bytes) {
  return array_reader(target, bytes) + "void main() { COLOUR = colour_at(PLACE); }";
}

std::string presenting(const ir::Target& target) {
  return array_reader(target, false) + R"(uniform vec2 cw_style;
void main() {
  vec2 place = PLACE;
  if (cw_style.x > 0.0) place.y = cw_size.y - 1.0 - place.y;
  vec4 colour = clamp(colour_at(place), 0.0, 1.0);
  COLOUR = vec4(colour.rgb * mix(1.0, colour.a, cw_style.y), colour.a);
})";
}

std::string folding(const ir::Target& target, bool bytes) {
  if (target.only_floats) {
    return prologue100() + R"(
uniform sampler2D cw_image;
uniform vec2 cw_image_size;
void main() {
  gl_FragColor = cw_fetch(cw_image, cw_image_size, cw_division(cw_texel(), cw_image_size.x).yx);
})";
  }
  return fmt::format(R"({}uniform highp sampler2D cw_image;
vec4 colour_at(int at) {{
  int width = textureSize(cw_image, 0).x;
  return texelFetch(cw_image, ivec2(at % width, at / width), 0);
}}
int word(int at) {{
  ivec4 bytes = ivec4(colour_at(at) * 255.0 + 0.5) << ivec4(0, 8, 16, 24);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}}
out {} texel;
void main() {{
  int at = int(gl_FragCoord.y) * {} + int(gl_FragCoord.x);
  texel = {};
}})",
                     kPrecisions300, bytes ? "ivec4" : "vec4", kTextureWidth,
                     bytes ? "ivec4(word(4 * at), word(4 * at + 1), word(4 * at + 2), "
                             "word(4 * at + 3))"
                           : "colour_at(at)");
}

}  // namespace cellwise::codegen
