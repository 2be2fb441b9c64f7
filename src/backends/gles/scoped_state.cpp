#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

GLenum binding_of(GLenum target) {
  switch (target) {
    case GL_ARRAY_BUFFER: return GL_ARRAY_BUFFER_BINDING;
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
  if (es20_) return;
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

void ScopedState::bind_new_framebuffer() {
  save(GL_READ_FRAMEBUFFER_BINDING, [](GLint old) { glBindFramebuffer(GL_READ_FRAMEBUFFER, old); });
  save(GL_DRAW_FRAMEBUFFER_BINDING, [](GLint old) { glBindFramebuffer(GL_DRAW_FRAMEBUFFER, old); });
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  undo_.emplace_back([framebuffer] { glDeleteFramebuffers(1, &framebuffer); });
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

void ScopedState::bind_corners(GLuint attribute) {
  if (!es20_) {
    save(GL_VERTEX_ARRAY_BINDING, [](GLint old) { glBindVertexArray(old); });
    GLuint array = 0;
    glGenVertexArrays(1, &array);
    undo_.emplace_back([array] { glDeleteVertexArrays(1, &array); });
    glBindVertexArray(array);
  }
  constexpr std::array<float, 8> kCorners{0, 0, 1, 0, 0, 1, 1, 1};
  GLuint buffer = 0;
  glGenBuffers(1, &buffer);
  undo_.emplace_back([buffer] { glDeleteBuffers(1, &buffer); });
  bind_buffer(GL_ARRAY_BUFFER, buffer);
  glBufferData(GL_ARRAY_BUFFER, sizeof kCorners, kCorners.data(), GL_STREAM_DRAW);
  glVertexAttribPointer(attribute, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
  glEnableVertexAttribArray(attribute);
}

void ScopedState::save_four(GLenum variable, const std::function<void(const GLint*)>& restore) {
  if (!restores_) return;
  std::array<GLint, 4> values{};
  glGetIntegerv(variable, values.data());
  undo_.emplace_back([restore, values] { restore(values.data()); });
}

void ScopedState::enable(GLenum feature, bool on) {
  const auto set = [feature](GLint wanted) {
    wanted != 0 ? glEnable(feature) : glDisable(feature);
  };
  save(feature, set);
  set(on ? 1 : 0);
}

void ScopedState::draw_plainly(const Rectangle& viewport, const Rectangle& area,
                               std::array<bool, 4> channels) {
  for (const GLenum feature : {GL_BLEND, GL_CULL_FACE, GL_DITHER}) enable(feature, false);
  if (!es20_) enable(GL_RASTERIZER_DISCARD, false);
  enable(GL_SCISSOR_TEST, true);
  save_four(GL_VIEWPORT, [](const GLint* old) { glViewport(old[0], old[1], old[2], old[3]); });
  glViewport(viewport.x, viewport.y, viewport.width, viewport.height);
  save_four(GL_SCISSOR_BOX, [](const GLint* old) { glScissor(old[0], old[1], old[2], old[3]); });
  glScissor(area.x, area.y, area.width, area.height);
  save_four(GL_COLOR_WRITEMASK,
            [](const GLint* old) { glColorMask(old[0], old[1], old[2], old[3]); });
  const auto flag = [&](int channel) { return channels[channel] ? GL_TRUE : GL_FALSE; };
  glColorMask(flag(0), flag(1), flag(2), flag(3));
}

void ScopedState::pixel_store(GLenum name, GLint value) {
  save(name, [name](GLint old) { glPixelStorei(name, old); });
  glPixelStorei(name, value);
}

void ScopedState::unpack_from(GLuint buffer) {
  if (es20_) return;
  bind_buffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  pixel_store(GL_UNPACK_ALIGNMENT, 4);
  for (const GLenum gap : {GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS}) {
    pixel_store(gap, 0);
  }
}

void ScopedState::pack_to(GLuint buffer) {
  if (es20_) return;
  bind_buffer(GL_PIXEL_PACK_BUFFER, buffer);
  pixel_store(GL_PACK_ALIGNMENT, 4);
  for (const GLenum gap : {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS}) {
    pixel_store(gap, 0);
  }
}

}  // namespace cellwise::gl
