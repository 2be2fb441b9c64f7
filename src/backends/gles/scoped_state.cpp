#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

GLenum binding_of(GLenum target) {
  switch (target) {
    case GL_COPY_READ_BUFFER: return GL_COPY_READ_BUFFER_BINDING;
    case GL_COPY_WRITE_BUFFER: return GL_COPY_WRITE_BUFFER_BINDING;
    case GL_PIXEL_PACK_BUFFER: return GL_PIXEL_PACK_BUFFER_BINDING;
    case GL_PIXEL_UNPACK_BUFFER: return GL_PIXEL_UNPACK_BUFFER_BINDING;
    default: throw InternalError("an unknown buffer target");
  }
}

GLint64 indexed(GLenum variable, GLuint index) {
  GLint64 value = 0;
  glGetInteger64i_v(variable, index, &value);
  return value;
}

void bind_storage_range(GLuint point, GLuint buffer, GLint64 start, GLint64 bytes) {
  if (bytes == 0) return glBindBufferBase(GL_SHADER_STORAGE_BUFFER, point, buffer);
  glBindBufferRange(GL_SHADER_STORAGE_BUFFER, point, buffer, start, bytes);
}

}  // namespace

ScopedState::~ScopedState() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

void ScopedState::save(GLenum variable, const std::function<void(GLint)>& restore) {
  if (!restores_) return;
  GLint value = 0;
  glGetIntegerv(variable, &value);
  undo_.emplace_back([restore, value] { restore(value); });
}

void ScopedState::use_program(GLuint program) {
  save(GL_CURRENT_PROGRAM, [](GLint old) { glUseProgram(old); });
  glUseProgram(program);
}

void ScopedState::bind_buffer(GLenum target, GLuint buffer) {
  save(binding_of(target), [target](GLint old) { glBindBuffer(target, old); });
  glBindBuffer(target, buffer);
}

void ScopedState::bind_storage(GLuint point, GLuint buffer, std::size_t bytes) {
  // Binding to a point also binds to the target itself.
  save(GL_SHADER_STORAGE_BUFFER_BINDING,
       [](GLint old) { glBindBuffer(GL_SHADER_STORAGE_BUFFER, old); });
  if (restores_) {
    undo_.emplace_back([point, old = indexed(GL_SHADER_STORAGE_BUFFER_BINDING, point),
                        start = indexed(GL_SHADER_STORAGE_BUFFER_START, point),
                        size = indexed(GL_SHADER_STORAGE_BUFFER_SIZE, point)] {
      bind_storage_range(point, old, start, size);
    });
  }
  bind_storage_range(point, buffer, 0, static_cast<GLint64>(bytes));
}

void ScopedState::bind_texture(GLuint texture) {
  save(GL_TEXTURE_BINDING_2D, [](GLint old) { glBindTexture(GL_TEXTURE_2D, old); });
  glBindTexture(GL_TEXTURE_2D, texture);
}

void ScopedState::bind_sampler(GLuint unit, GLuint texture) {
  save(GL_ACTIVE_TEXTURE, [](GLint old) { glActiveTexture(old); });
  glActiveTexture(GL_TEXTURE0 + unit);
  bind_texture(texture);
  save(GL_SAMPLER_BINDING, [unit](GLint old) { glBindSampler(unit, old); });
  glBindSampler(unit, 0);
}

void ScopedState::bind_image(GLuint unit, GLuint texture, GLenum format) {
  if (restores_) {
    undo_.emplace_back([unit, old = indexed(GL_IMAGE_BINDING_NAME, unit),
                        level = indexed(GL_IMAGE_BINDING_LEVEL, unit),
                        layered = indexed(GL_IMAGE_BINDING_LAYERED, unit),
                        layer = indexed(GL_IMAGE_BINDING_LAYER, unit),
                        access = indexed(GL_IMAGE_BINDING_ACCESS, unit),
                        old_format = indexed(GL_IMAGE_BINDING_FORMAT, unit)] {
      glBindImageTexture(unit, old, level, layered, layer, access, old_format);
    });
  }
  glBindImageTexture(unit, texture, 0, GL_FALSE, 0, GL_READ_WRITE, format);
}

void ScopedState::bind_read_framebuffer(GLuint framebuffer) {
  save(GL_READ_FRAMEBUFFER_BINDING, [](GLint old) { glBindFramebuffer(GL_READ_FRAMEBUFFER, old); });
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
}

void ScopedState::pixel_store(GLenum name, GLint value) {
  save(name, [name](GLint old) { glPixelStorei(name, old); });
  glPixelStorei(name, value);
}

void ScopedState::unpack_from(GLuint buffer) {
  bind_buffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  pixel_store(GL_UNPACK_ALIGNMENT, 4);
  for (const GLenum gap : {GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS}) {
    pixel_store(gap, 0);
  }
}

void ScopedState::pack_to_memory() {
  bind_buffer(GL_PIXEL_PACK_BUFFER, 0);
  pixel_store(GL_PACK_ALIGNMENT, 4);
  for (const GLenum gap : {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS}) {
    pixel_store(gap, 0);
  }
}

}  // namespace cellwise::gl
