// Shaders that find the first fault of a draw. Fragments share no memory, so they cannot write one
// fault record. Each marks its own texel instead, and these shaders search the marks.

#include <fmt/core.h>

#include "codegen/fragment/stage.hpp"

namespace cellwise::codegen {
namespace {

constexpr std::string_view kHeader300 = R"(#version 300 es
precision highp float;
precision highp int;
uniform highp isampler2D cw_marks, cw_rows, cw_earlier;
uniform vec4 cw_area;
out ivec4 found;
)";

constexpr std::string_view kInRows300 = R"(
void main() {
  found = ivec4(0);
  for (int x = 0; x < int(cw_area.x) && found.x == 0; ++x) {
    found = texelFetch(cw_marks, ivec2(x, gl_FragCoord.y), 0);
  }
})";

// A texel of one word takes the first lane.
constexpr std::string_view kAmongRows300 = R"(
void main() {
  ivec4 mark = ivec4(0);
  for (int y = int(cw_area.y); y < int(cw_area.z) && mark.x == 0; ++y) {
    mark = texelFetch(cw_rows, ivec2(0, y), 0);
  }
  if (mark.x == 0 || texelFetch(cw_earlier, ivec2(0), 0).x != 0) discard;
  found = ivec4(mark[int(gl_FragCoord.x)], mark.yzw);
})";

constexpr std::string_view kHeader100 = R"(
uniform sampler2D cw_marks, cw_rows, cw_earlier;
uniform vec2 cw_marks_size, cw_rows_size, cw_earlier_size;
uniform vec4 cw_area;
)";

// A mark has no room for its position, so this shader outputs the column, counted from 1.
constexpr std::string_view kInRows100 = R"(
void main() {
  float column = 0.0;
  for (float x = 0.0; x < 2048.0; x++) {
    if (x >= cw_area.x || column > 0.0) break;
    vec2 place = vec2(x, floor(uv.y * cw_size.y));
    if (cw_fetch(cw_marks, cw_marks_size, place).x > 0.0) column = x + 1.0;
  }
  gl_FragColor = cw_store_int32(column);
})";

constexpr std::string_view kAmongRows100 = R"(
void main() {
  vec2 place = vec2(-1.0);
  for (float y = 0.0; y < 8192.0; y++) {
    float row = cw_area.y + y;
    if (row >= cw_area.z || place.x >= 0.0) break;
    place = vec2(cw_load_int32(cw_rows, cw_rows_size, row * 2048.0) - 1.0, row);
  }
  vec4 mark = cw_bytes(cw_fetch(cw_marks, cw_marks_size, place));
  float cell = cw_area.w > 0.0 ? cw_division(place.y * 2048.0 + place.x, cw_area.w).x : -1.0;
  float detail = cw_signed(dot(mark.yzw, vec3(1.0, 256.0, 65536.0)), 16777216.0);
  vec4 is_here = vec4(equal(vec4(cw_texel()), vec4(0.0, 1.0, 2.0, 3.0)));
  if (place.x < 0.0 || cw_load_int32(cw_earlier, cw_earlier_size, 0.0) != 0.0) discard;
  gl_FragColor = cw_store_int32(dot(vec4(1.0, mark.x - 1.0, cell, detail), is_here));
})";

}  // namespace

FaultSearch fault_search(const ir::Target& target) {
  const std::string header =
      target.only_floats ? prologue100().append(kHeader100) : std::string(kHeader300);
  return {header + std::string(target.only_floats ? kInRows100 : kInRows300),
          header + std::string(target.only_floats ? kAmongRows100 : kAmongRows300)};
}

}  // namespace cellwise::codegen
