#pragma once

// The GL calls behind textures and fragment shaders, for use inside a Driver's calls. They take
// names rather than objects, so that queued work needs to own nothing.

#include <epoxy/gl.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backends/gles/driver.hpp"

namespace cellwise::gl {

struct FormatInfo {
  GLenum internal;
  /// How the host gives and takes texels.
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

/// The whole where there is no region. One that is empty or not inside is an ArgumentError.
Rectangle checked_region(const std::optional<Rectangle>& region, int width, int height);

struct ActiveUniform {
  /// Without an array's `[0]`.
  std::string name;
  GLenum type = 0;
  GLint length = 0;
};

std::vector<ActiveUniform> active_uniforms(GLuint program);

/// `texels` is an address, or an offset into a buffer that is not 0.
void write_texels(const Driver& driver, const Surface& to, const Rectangle& area, GLuint buffer,
                  const void* texels);
/// Likewise. It gives four channels for each texel, which is all that drivers must offer.
void read_texels(const Driver& driver, const Surface& from, const Rectangle& area, GLuint buffer,
                 void* texels);
/// To the same place.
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
  /// Those that are written.
  std::array<bool, 4> channels{true, true, true, true};
};

/// Sets the uniforms that `Program::draw` promises, and has `set_uniforms` add to them.
void draw_fragments(Driver& driver, const Drawing& drawing,
                    const std::function<void()>& set_uniforms = {});

/// The vertex shader that goes with a fragment shader, in the same version of GLSL.
std::string vertex_shader_for(std::string_view fragment_shader);

}  // namespace cellwise::gl
