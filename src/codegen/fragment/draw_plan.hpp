#pragma once

// Fragment shaders from a program that passes::lower made for them, and what a driver must be told
// to draw with them.
//
// An array is its bytes in order, kTextureWidth texels to a row. A draw covers the rows that hold
// the region, and every fragment in them writes its texel. The shaders' uniforms are:
//   cw_words      the launch's words, as ivec4s or, where there are only floats, as vec4s
//   cw_last       the index of the outputs' last texel, an int or a float likewise
//   cw_input0...  the inputs
// and, where there are only floats, those of `kPackingGlsl` and `cw_marking` too.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::codegen {

/// The widest that every WebGL 2 device allows.
inline constexpr int kTextureWidth = 2048;

struct Draw {
  /// GLSL ES 3.00, or 1.00 where there are only floats.
  std::string source;
  /// The output that each colour attachment holds.
  std::vector<int> outputs;
  /// The parameter that each sampler reads. After the last one come the outputs' old contents,
  /// which matter only outside the region.
  std::vector<int> inputs;
  /// If so, each fragment writes a fault mark to one more attachment. A target with only floats
  /// writes the mark in place of the result while `cw_marking` is 1.
  bool can_fault = false;
};

struct DrawPlan {
  std::vector<Draw> draws;
  std::vector<Element> outputs;
  int parameters = 0;
  /// The uniforms that hold integers. The others hold the bits of floats.
  std::vector<int> whole_words;
};

DrawPlan plan_draws(const ir::Function& program, const ir::Target& target);

/// The texels of a draw's outputs, and the rows of them that a launch changes.
struct Coverage {
  int texels = 0;
  int first_row = 0;
  int rows = 0;
  bool has_region = false;
};

Coverage cover(Element output, const ir::Target& target, std::span<const std::int32_t> uniforms);

/// The value of `cw_words` for a target that has only floats.
std::vector<float> words_as_floats(const DrawPlan& plan, std::span<const std::int32_t> uniforms);

/// Two more draws turn the fragments' marks into an ir::FaultRecord.
struct FaultSearch {
  /// Draws one texel for each row of `cw_marks`, which it searches up to `cw_area.x`.
  std::string in_rows;
  /// Searches those texels, `cw_rows`, from `cw_area.y` to just before `cw_area.z`. It draws the
  /// record, unless `cw_earlier`, a copy of that, holds a fault already. `cw_area.w` is the number
  /// of texels in a cell, or 0 if that is not whole.
  std::string among_rows;
};

FaultSearch fault_search(const ir::Target& target);

/// A shader that copies `cw_array`, with four bytes or four floats per cell, to a texture of the
/// image's own size, `cw_size`.
std::string unfolding(const ir::Target& target, bool bytes);
/// The inverse of `unfolding`, which reads the texture `cw_image`. A target with only floats
/// supports only bytes.
std::string folding(const ir::Target& target, bool bytes);
/// Shows `cw_array`, of four floats a cell, on a canvas of the size `cw_size`. `cw_style` is 1 in x
/// where row 0 is the top, and in y where the canvas takes premultiplied colours.
std::string presenting(const ir::Target& target);

/// GLSL ES 1.00 for floats in RGBA8 texels: `cw_pack`, `cw_unpack` and `cw_fetch`. It needs the
/// uniform `cw_known` to be (0, 1, infinity, NaN).
extern const std::string_view kPackingGlsl;

}  // namespace cellwise::codegen
