// Implements gl::Texture of cellwise/gl.hpp.

#include <epoxy/gl.h>
#include <fmt/core.h>

#include "backends/gles/drawing.hpp"
#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

using Format = Texture::Format;

GLint level_parameter(GLenum name) {
  GLint value = 0;
  glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
  return value;
}

/// An unsized internal format says nothing of its components, so this asks for those.
Format format_of_bound(unsigned id) {
  const GLint bits = level_parameter(GL_TEXTURE_ALPHA_SIZE);
  const GLint type = level_parameter(GL_TEXTURE_RED_TYPE);
  if (bits == 8 && type == GL_UNSIGNED_NORMALIZED) return Format::Rgba8;
  if (bits == 32 && type == GL_FLOAT) return Format::Rgba32f;
  throw ArgumentError(fmt::format("texture {} needs RGBA8 or RGBA32F storage at level 0", id));
}

}  // namespace

Texture::Texture(const Context& context, int width, int height, Format format)
    : Object(context, [](GLuint id) { glDeleteTextures(1, &id); }),
      width_(width),
      height_(height),
      format_(format) {
  const int limit = driver().capabilities().max_texture_size;
  if (width < 1 || height < 1 || width > limit || height > limit) {
    throw ArgumentError(fmt::format("a texture cannot be {} x {}: each side must be from 1 to {}",
                                    width, height, limit));
  }
  const bool es20 = context.version() == Version::Es20;
  if (es20 && format != Format::Rgba8) throw ArgumentError("OpenGL ES 2.0 has only Rgba8 textures");
  driver().run([&] {
    ScopedState state(driver());
    glGenTextures(1, &id_);
    state.bind_texture(id_);
    if (es20) {
      glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    } else {
      glTexStorage2D(GL_TEXTURE_2D, 1, info(format).internal, width, height);
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  });
}

Texture Texture::borrow(const Context& context, unsigned id) {
  if (context.version() != Version::Es31) {
    throw ArgumentError("only OpenGL ES 3.1 can tell the size of a borrowed texture");
  }
  Texture texture(context);
  texture.id_ = id;
  context.run([&] {
    if (!glIsTexture(id)) throw ArgumentError(fmt::format("the context has no texture {}", id));
    ScopedState state(texture.driver());
    state.bind_texture(id);
    texture.width_ = level_parameter(GL_TEXTURE_WIDTH);
    texture.height_ = level_parameter(GL_TEXTURE_HEIGHT);
    texture.format_ = format_of_bound(id);
  });
  return texture;
}

Element Texture::texel() const { return info(format_).texel; }

std::size_t Texture::bytes() const { return size_of(texel()) * width_ * height_; }

void Texture::write(std::span<const std::byte> texels) {
  if (texels.size() != bytes()) {
    throw ArgumentError(fmt::format("a {} x {} texture of this format takes {} bytes, not {}",
                                    width_, height_, bytes(), texels.size()));
  }
  unpack(0, texels.data());
}

void Texture::unpack(unsigned buffer, const void* texels) {
  driver().run(
      [&] { write_texels(driver(), Surface(*this), {0, 0, width_, height_}, buffer, texels); });
}

std::vector<std::byte> Texture::read() const {
  const Readback readback(*this);
  const std::span<const std::byte> texels = readback.wait();
  return {texels.begin(), texels.end()};
}

}  // namespace cellwise::gl
