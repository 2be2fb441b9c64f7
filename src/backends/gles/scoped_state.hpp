#pragma once

#include <epoxy/gl.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "backends/gles/driver.hpp"

namespace cellwise::gl {

/// All our changes to GL state go through this class. In an adopted context, it restores the
/// application's state at the end of the scope.
class ScopedState {
 public:
  explicit ScopedState(const Driver& driver)
      : restores_(driver.is_adopted()), es20_(driver.capabilities().version == Version::Es20) {}
  ScopedState(const ScopedState&) = delete;
  ScopedState& operator=(const ScopedState&) = delete;
  ~ScopedState();

  void use_program(GLuint program);
  void bind_buffer(GLenum target, GLuint buffer);
  /// With no `bytes`, the whole buffer.
  void bind_storage(GLuint point, GLuint buffer, std::size_t bytes = 0);
  void bind_texture(GLuint texture);
  void bind_sampler(GLuint unit, GLuint texture);
  void bind_image(GLuint unit, GLuint texture, GLenum format);
  /// For drawing and reading, and only for this scope.
  void bind_new_framebuffer();
  /// Feeds an attribute the corners of the unit square, as a strip of triangles.
  void bind_corners(GLuint attribute);
  /// Sets the state so that each fragment in `area` simply overwrites these channels of its texel.
  void draw_plainly(const Rectangle& viewport, const Rectangle& area, std::array<bool, 4> channels);
  /// Uploads will read tightly packed rows from this buffer, or from host memory if it is 0.
  void unpack_from(GLuint buffer);
  /// The same as `unpack_from`, for downloads.
  void pack_to(GLuint buffer);

 private:
  /// Reads a state variable now, and calls `restore` with that value at the end of the scope.
  void save(GLenum variable, const std::function<void(GLint)>& restore);
  void save_four(GLenum variable, const std::function<void(const GLint*)>& restore);
  void enable(GLenum feature, bool on);
  void pixel_store(GLenum name, GLint value);

  bool restores_;
  bool es20_;
  std::vector<std::function<void()>> undo_;
};

}  // namespace cellwise::gl
