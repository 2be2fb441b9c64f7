#pragma once

#include <epoxy/gl.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "backends/gles/driver.hpp"

namespace cellwise::gl {

/// Every change that we make to a context's state goes through here, and in an adopted context is
/// undone at the end of the scope.
class ScopedState {
 public:
  explicit ScopedState(const Driver& driver) : restores_(driver.is_adopted()) {}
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
  void bind_read_framebuffer(GLuint framebuffer);
  /// Pixels will come from this buffer, or for 0 from memory, in rows without gaps.
  void unpack_from(GLuint buffer);
  void pack_to_memory();

 private:
  /// Has `restore` called with the present value of a state variable.
  void save(GLenum variable, const std::function<void(GLint)>& restore);
  void pixel_store(GLenum name, GLint value);

  bool restores_;
  std::vector<std::function<void()>> undo_;
};

}  // namespace cellwise::gl
