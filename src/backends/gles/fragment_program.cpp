// The user's own fragment shaders, and matrices for them to work on.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backends/gles/drawing.hpp"
#include "codegen/fragment/draw_plan.hpp"

namespace cellwise::gl {
namespace {

int side_of(Layout layout) { return layout == Layout::Packed ? 2 : 1; }
int texels_for(int cells, Layout layout) {
  return cells > 0 ? (cells - 1) / side_of(layout) + 1 : cells;
}

/// Where a matrix's cell lies among the floats of its texture.
std::size_t place_of(std::size_t row, std::size_t column, int texture_width, Layout layout) {
  if (layout == Layout::Plain) return row * texture_width + column;
  return (row / 2 * texture_width + column / 2) * 4 + row % 2 * 2 + column % 2;
}

/// A run of texels along one axis of a packed texture, and which of each texel's two cells to
/// write.
struct Span {
  int first;
  int count;
  std::array<bool, 2> cells;
};

std::vector<Span> split_at_texels(int begin, int count) {
  std::vector<Span> spans;
  const int end = begin + count;
  if (begin % 2 == 1) spans.push_back({begin++ / 2, 1, {false, true}});
  if (end / 2 > begin / 2) spans.push_back({begin / 2, end / 2 - begin / 2, {true, true}});
  if (end % 2 == 1) spans.push_back({end / 2, 1, {true, false}});
  return spans;
}

/// A sampler that is not bound would read whichever texture came first.
void check_samplers(GLuint program, const std::vector<Input>& inputs) {
  std::vector<std::string> samplers;
  for (const ActiveUniform& uniform : active_uniforms(program)) {
    if (uniform.type != GL_SAMPLER_2D && uniform.type != GL_INT_SAMPLER_2D) continue;
    const auto bound = std::ranges::find(inputs, uniform.name, &Input::name);
    if (bound == inputs.end()) {
      throw ArgumentError(fmt::format("no texture is given for the sampler '{}'", uniform.name));
    }
    if ((bound->texture.texel().storage == Storage::Int32) != (uniform.type == GL_INT_SAMPLER_2D)) {
      throw ArgumentError(fmt::format(
          "'{}' must be an isampler2D if, and only if, its texture holds integers", uniform.name));
    }
    samplers.push_back(uniform.name);
  }
  for (const Input& input : inputs) {
    if (std::ranges::count(samplers, input.name) > 0) continue;
    throw ArgumentError(
        fmt::format("the program has no sampler '{}', or never uses it", input.name));
  }
}

Drawing plan(const Program& program, const Output& output, const std::vector<Input>& inputs) {
  const auto surface = [&](const Texture& texture) {
    if (&texture.driver() == &program.driver()) return Surface(texture);
    throw ArgumentError("a texture belongs to another context than the program");
  };
  const int limit = program.driver().capabilities().max_draw_buffers;
  if (output.textures.empty() || std::ssize(output.textures) > limit) {
    throw ArgumentError(fmt::format("a draw in this context has 1 to {} output textures, not {}",
                                    limit, output.textures.size()));
  }
  Drawing drawing{.program = program.id()};
  for (const Input& input : inputs) drawing.inputs.push_back({input.name, surface(input.texture)});
  for (const Texture& texture : output.textures) {
    const Texture& first = output.textures.front();
    if (texture.width() != first.width() || texture.height() != first.height()) {
      throw ArgumentError("the output textures of a draw must all have one size");
    }
    if (output.layout == Layout::Packed && texture.texel() != Element{Storage::Float32, 4}) {
      throw ArgumentError("a packed output needs a texture of four floats a texel");
    }
    if (std::ranges::any_of(inputs,
                            [&](const Input& in) { return in.texture.id() == texture.id(); })) {
      throw ArgumentError("a draw cannot read the texture that it writes");
    }
    drawing.outputs.push_back(surface(texture));
  }
  return drawing;
}

}  // namespace

Program Program::fragment(const Context& context, std::string_view source) {
  const Shader fragment(context, source, Shader::Stage::Fragment);
  const Shader vertex(context, vertex_shader_for(source), Shader::Stage::Vertex);
  Program program(context);
  program.link({&vertex, &fragment});
  return program;
}

void Program::draw(const Output& output, const std::vector<Input>& inputs) const {
  Drawing drawing = plan(*this, output, inputs);
  const int side = side_of(output.layout);
  drawing.area = checked_region(output.region, side * drawing.outputs[0].width,
                                side * drawing.outputs[0].height);
  driver().run([&] {
    if (glGetAttribLocation(id_, "cw_corner") < 0) {
      throw ArgumentError("only a program from Program::fragment can draw");
    }
    check_samplers(id_, inputs);
    if (output.layout == Layout::Plain) return draw_fragments(driver(), drawing);
    // Texels that straddle the region's edge are drawn separately, with their outer cells masked.
    const Rectangle cells = drawing.area;
    for (const Span& rows : split_at_texels(cells.y, cells.height)) {
      for (const Span& columns : split_at_texels(cells.x, cells.width)) {
        drawing.area = {columns.first, rows.first, columns.count, rows.count};
        for (int i = 0; i < 4; ++i) drawing.channels[i] = rows.cells[i / 2] && columns.cells[i % 2];
        draw_fragments(driver(), drawing);
      }
    }
  });
}

std::string_view packing_glsl() { return codegen::kPackingGlsl; }

Texture matrix_texture(const Context& context, const Matrix& matrix) {
  using Format = Texture::Format;
  Format format = matrix.half ? Format::R16f : Format::R32f;
  if (matrix.layout == Layout::Packed) format = matrix.half ? Format::Rgba16f : Format::Rgba32f;
  if (format == Format::R32f && context.version() == Version::Es20) format = Format::Rgba8;
  return {context, texels_for(matrix.columns, matrix.layout),
          texels_for(matrix.rows, matrix.layout), format};
}

Texture upload_matrix(const Context& context, const Matrix& matrix, std::span<const float> values) {
  Texture texture = matrix_texture(context, matrix);
  if (values.size() != std::size_t{1} * matrix.rows * matrix.columns) {
    throw ArgumentError(fmt::format("a matrix of {} rows and {} columns cannot hold {} values",
                                    matrix.rows, matrix.columns, values.size()));
  }
  std::vector<float> floats(size_of(texture.texel()) / 4 * texture.width() * texture.height());
  for (std::size_t i = 0; i < values.size(); ++i) {
    floats[place_of(i / matrix.columns, i % matrix.columns, texture.width(), matrix.layout)] =
        values[i];
  }
  texture.write(std::as_bytes(std::span(floats)));
  return texture;
}

std::vector<float> decode_matrix(const Matrix& matrix, std::span<const std::byte> texels) {
  const int width = texels_for(matrix.columns, matrix.layout);
  const std::size_t texel_bytes = matrix.layout == Layout::Packed ? 16 : 4;
  if (matrix.rows < 1 || matrix.columns < 1 ||
      texels.size() != texel_bytes * width * texels_for(matrix.rows, matrix.layout)) {
    throw ArgumentError(
        fmt::format("{} bytes are no matrix of {} rows and {} columns in this layout",
                    texels.size(), matrix.rows, matrix.columns));
  }
  std::vector<float> values(std::size_t{1} * matrix.rows * matrix.columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t place =
        place_of(i / matrix.columns, i % matrix.columns, width, matrix.layout);
    std::memcpy(&values[i], &texels[sizeof(float) * place], sizeof(float));
  }
  return values;
}

}  // namespace cellwise::gl
