#pragma once

// The GL calls behind textures and fragment shaders, for use inside `Driver::run` and `post`. They
// take GL names rather than our objects, so queued work need not keep anything alive.

#include <epoxy/gl.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backends/gles/driver.hpp"

namespace cellwise::gl {

struct FormatInfo {
  GLenum internal;
  /// The pixel format in which the host writes and reads texels.
  GLenum channels;
  GLenum type;
  Element texel;
};

const FormatInfo& info(Texture::Format format);

struct Surface {
  Surface() = default;
  explicit Surface(const Texture& texture)
      : id(texture.id()),
        width(texture.width()),
        height(texture.height()),
        format(texture.format()) {}

  GLuint id = 0;
  int width = 0;
  int height = 0;
  Texture::Format format{};
};

/// Without a region, returns the whole area. An empty or out-of-range region is an ArgumentError.
Rectangle checked_region(const std::optional<Rectangle>& region, int width, int height);

struct ActiveUniform {
  /// For an array, the name lacks the `[0]` that GL appends.
  std::string name;
  GLenum type = 0;
  GLint length = 0;
};

std::vector<ActiveUniform> active_uniforms(GLuint program);

/// `texels` is an address, or an offset into a buffer that is not 0.
void write_texels(const Driver& driver, const Surface& to, const Rectangle& area, GLuint buffer,
                  const void* texels);
/// The counterpart of `write_texels`. It reads four channels per texel, the only format that every
/// driver supports.
void read_texels(const Driver& driver, const Surface& from, const Rectangle& area, GLuint buffer,
                 void* texels);
/// Copies a rectangle to the same position in another surface.
void copy_texels(const Driver& driver, const Surface& to, const Surface& from,
                 const Rectangle& area);

struct Drawing {
  struct Sampler {
    std::string name;
    Surface texture;
  };

  GLuint program = 0;
  std::vector<Surface> outputs;
  std::vector<Sampler> inputs;
  Rectangle area;
  /// The channels that the draw writes.
  std::array<bool, 4> channels{true, true, true, true};
};

/// Sets the uniforms that `Program::draw` promises, and has `set_uniforms` add to them.
void draw_fragments(Driver& driver, const Drawing& drawing,
                    const std::function<void()>& set_uniforms = {});

/// The vertex shader that goes with a fragment shader, in the same version of GLSL.
std::string vertex_shader_for(std::string_view fragment_shader);

}  // namespace cellwise::gl
