#include "backends/gles/drawing.hpp"

#include <fmt/core.h>

#include <limits>
#include <numeric>
#include <span>

#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

constexpr Element kFloats{Storage::Float32, 4};
constexpr Element kFloat32{Storage::Float32, 1};

/// In the order of Texture::Format.
constexpr std::array<FormatInfo, 7> kFormats{{
    {GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, {Storage::Uint8, 4}},
    {GL_RGBA32F, GL_RGBA, GL_FLOAT, kFloats},
    {GL_RGBA16F, GL_RGBA, GL_FLOAT, kFloats},
    {GL_RGBA32I, GL_RGBA_INTEGER, GL_INT, {Storage::Int32, 4}},
    {GL_R32F, GL_RED, GL_FLOAT, kFloat32},
    {GL_R16F, GL_RED, GL_FLOAT, kFloat32},
    {GL_R32I, GL_RED_INTEGER, GL_INT, {Storage::Int32, 1}},
}};

void attach(ScopedState& state, std::span<const Surface> textures) {
  state.bind_new_framebuffer();
  for (GLenum attachment = GL_COLOR_ATTACHMENT0; const Surface& texture : textures) {
    glFramebufferTexture2D(GL_FRAMEBUFFER, attachment++, GL_TEXTURE_2D, texture.id, 0);
  }
  if (textures.size() > 1) {
    std::vector<GLenum> attachments(textures.size());
    std::iota(attachments.begin(), attachments.end(), GL_COLOR_ATTACHMENT0);
    glDrawBuffers(static_cast<GLsizei>(attachments.size()), attachments.data());
  }
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
    throw DeviceError("the driver cannot draw into, or read, textures of this format");
  }
}

void set_size(GLuint program, const std::string& name, const Surface& texture) {
  glUniform2f(glGetUniformLocation(program, name.c_str()), static_cast<float>(texture.width),
              static_cast<float>(texture.height));
}

}  // namespace

const FormatInfo& info(Texture::Format format) { return kFormats.at(static_cast<int>(format)); }

Rectangle checked_region(const std::optional<Rectangle>& region, int width, int height) {
  const auto [x, y, columns, rows] = region.value_or(Rectangle{0, 0, width, height});
  if (x < 0 || y < 0 || columns < 1 || rows < 1 || columns > width - x || rows > height - y) {
    throw ArgumentError(fmt::format("a region of {} x {} at ({}, {}) does not lie within {} x {}",
                                    columns, rows, x, y, width, height));
  }
  return {x, y, columns, rows};
}

void write_texels(const Driver& driver, const Surface& to, const Rectangle& area, GLuint buffer,
                  const void* texels) {
  ScopedState state(driver);
  state.bind_texture(to.id);
  state.unpack_from(buffer);
  driver.memory_barrier(GL_PIXEL_BUFFER_BARRIER_BIT);
  glTexSubImage2D(GL_TEXTURE_2D, 0, area.x, area.y, area.width, area.height,
                  info(to.format).channels, info(to.format).type, texels);
}

void read_texels(const Driver& driver, const Surface& from, const Rectangle& area, GLuint buffer,
                 void* texels) {
  ScopedState state(driver);
  attach(state, {&from, 1});
  state.pack_to(buffer);
  const GLenum type = info(from.format).type;
  glReadPixels(area.x, area.y, area.width, area.height, type == GL_INT ? GL_RGBA_INTEGER : GL_RGBA,
               type, texels);
}

void copy_texels(const Driver& driver, const Surface& to, const Surface& from,
                 const Rectangle& area) {
  ScopedState state(driver);
  attach(state, {&from, 1});
  state.bind_texture(to.id);
  glCopyTexSubImage2D(GL_TEXTURE_2D, 0, area.x, area.y, area.x, area.y, area.width, area.height);
}

void draw_fragments(Driver& driver, const Drawing& drawing,
                    const std::function<void()>& set_uniforms) {
  const GLuint program = drawing.program;
  const Surface& first = drawing.outputs.front();
  ScopedState state(driver);
  attach(state, drawing.outputs);
  state.draw_plainly({0, 0, first.width, first.height}, drawing.area, drawing.channels);
  state.bind_corners(glGetAttribLocation(program, "cw_corner"));
  state.use_program(program);
  for (GLint unit = 0; const auto& [name, texture] : drawing.inputs) {
    state.bind_sampler(unit, texture.id);
    glUniform1i(glGetUniformLocation(program, name.c_str()), unit++);
    set_size(program, name + "_size", texture);
  }
  set_size(program, "cw_size", first);
  glUniform4f(glGetUniformLocation(program, "cw_known"), 0, 1,
              std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN());
  if (set_uniforms) set_uniforms();
  // An empty draw makes any error in the state so far throw before a texel is changed.
  driver.run([] { glDrawArrays(GL_TRIANGLE_STRIP, 0, 0); });
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

std::string vertex_shader_for(std::string_view fragment_shader) {
  const std::size_t start = fragment_shader.find("#version");
  const std::string_view version =
      start == std::string_view::npos
          ? "#version 100"
          : fragment_shader.substr(start, fragment_shader.find('\n', start) - start);
  return fmt::format(R"({}
#if __VERSION__ > 100
in vec2 cw_corner;
out vec2 uv;
#else
attribute vec2 cw_corner;
varying vec2 uv;
#endif
void main() {{
  uv = cw_corner;
  gl_Position = vec4(2.0 * cw_corner - 1.0, 0.0, 1.0);
}})",
                     version);
}

}  // namespace cellwise::gl
