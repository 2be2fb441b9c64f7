#include "backends/gles/driver.hpp"

#include <epoxy/gl.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "backends/gles/worker.hpp"
#include "backends/gpu/driver_lifetime.hpp"
#include "backends/gpu/shader_device.hpp"

namespace cellwise::gl {
namespace {

constexpr const char* kLost = "the OpenGL context was lost, and its arrays with it";

std::string text(GLenum name) { return reinterpret_cast<const char*>(glGetString(name)); }

int integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

int integer(GLenum name, int index) {
  GLint value = 0;
  glGetIntegeri_v(name, index, &value);
  return value;
}

backends::Description describe_current() {
  const std::string model = text(GL_RENDERER);
  return backends::describe_adapter(
      ir::targets::gles31(), model,
      fmt::format("{}; {}; {}", text(GL_VENDOR), model, text(GL_VERSION)),
      !backends::is_software_renderer(model));
}

bool has_precise_fragments() {
  std::array<GLint, 2> range{};
  GLint fraction_bits = 0;
  glGetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range.data(), &fraction_bits);
  return fraction_bits == 23 && range[1] == 127;
}

void add_compute_limits(Capabilities& able) {
  const bool has_compute = epoxy_is_desktop_gl()
                               ? epoxy_has_gl_extension("GL_ARB_ES3_1_compatibility")
                               : epoxy_gl_version() >= 31;
  if (!has_compute) {
    throw DeviceError(fmt::format(
        "the context is '{}', which has no compute shaders; ask for OpenGL ES 3.1 or OpenGL 4.5",
        text(GL_VERSION)));
  }
  for (int axis = 0; axis < 3; ++axis) {
    able.max_groups[axis] = integer(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis);
  }
  able.buffer_storage = epoxy_has_gl_extension("GL_EXT_buffer_storage") ||
                        epoxy_has_gl_extension("GL_ARB_buffer_storage");
  backends::Description& description = able.description;
  GLint64 block_bytes = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
  description.max_buffer_bytes = block_bytes / 16 * 16;
  ir::Target& target = description.target;
  target.max_group_threads = std::min(integer(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                                      integer(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0));
  target.max_shared_bytes = integer(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  target.max_buffers = std::min(integer(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                integer(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
}

Capabilities capabilities_of_current(Version version) {
  Capabilities able{.version = version,
                    .description = describe_current(),
                    .max_texture_size = integer(GL_MAX_TEXTURE_SIZE),
                    .texture_units = integer(GL_MAX_TEXTURE_IMAGE_UNITS),
                    .float_targets = epoxy_has_gl_extension("GL_EXT_color_buffer_float"),
                    .reports_resets = epoxy_has_gl_extension("GL_KHR_robustness")};
  if (version == Version::Es31) add_compute_limits(able);
  able.precise_fragments = has_precise_fragments();
  if (version == Version::Es20) return able;
  able.max_draw_buffers = integer(GL_MAX_DRAW_BUFFERS);
  able.timer_queries = epoxy_has_gl_extension("GL_EXT_disjoint_timer_query");
  able.program_binaries = integer(GL_NUM_PROGRAM_BINARY_FORMATS) > 0;
  return able;
}

/// Clears GL's error flags, and returns the most serious error.
GLenum take_error() {
  GLenum gravest = GL_NO_ERROR;
  for (GLenum error = glGetError(); error != GL_NO_ERROR; error = glGetError()) {
    if (error == GL_CONTEXT_LOST) return error;
    if (gravest != GL_OUT_OF_MEMORY) gravest = error;
  }
  return gravest;
}

std::string describe(GLenum error) {
  switch (error) {
    case GL_CONTEXT_LOST: return kLost;
    case GL_OUT_OF_MEMORY: return "out of memory on the GPU";
    case GL_INVALID_ENUM: return "OpenGL reports GL_INVALID_ENUM";
    case GL_INVALID_VALUE: return "OpenGL reports GL_INVALID_VALUE";
    case GL_INVALID_OPERATION: return "OpenGL reports GL_INVALID_OPERATION";
    default: return fmt::format("OpenGL reports error {:#x}", error);
  }
}

void GLAPIENTRY note_message(GLenum source, GLenum type, GLuint /*id*/, GLenum /*severity*/,
                             GLsizei /*length*/, const GLchar* message, const void* messages) {
  if (source != GL_DEBUG_SOURCE_API || type != GL_DEBUG_TYPE_ERROR) return;
  static_cast<std::string*>(const_cast<void*>(messages))->append(": ").append(message);
}

}  // namespace

// Flushing when idle starts queued work without anybody waiting for it.
Driver::Driver(ContextOptions options) {
  backends::claim_drivers();
  worker_ = std::make_unique<Worker>([this] {
    if (!backends::drivers_are_gone() && own_) glFlush();
  });
  worker_->run([&] {
    own_ = std::make_unique<HeadlessContext>(options);
    try {
      capabilities_ = capabilities_of_current(options.version);
    } catch (...) {
      own_.reset();
      throw;
    }
    if (options.debug) start_debug_output();
  });
}

Driver::Driver() {
  backends::claim_drivers();
  adopted_ = current_context();
  if (adopted_ == nullptr) {
    throw DeviceError(
        "no EGL context is current on this thread; make one current before adopting it (with GLFW, "
        "set the hint GLFW_CONTEXT_CREATION_API to GLFW_EGL_CONTEXT_API)");
  }
  capabilities_ = capabilities_of_current(Version::Es31);
}

Driver::~Driver() {
  if (!worker_) return;
  if (backends::drivers_are_gone()) {
    // Leak the context: even ending its thread would call the driver.
    std::ignore = own_.release();
    std::ignore = worker_.release();
    return;
  }
  worker_->post([this] { own_.reset(); });
  worker_.reset();
}

void Driver::start_debug_output() {
  if (!epoxy_has_gl_extension("GL_KHR_debug")) return;
  glDebugMessageCallbackKHR(note_message, &debug_messages_);
  glEnable(GL_DEBUG_OUTPUT_KHR);
  glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS_KHR);
}

bool Driver::has_failed() const { return failed_ || backends::drivers_are_inherited(); }

void Driver::run(const Calls& calls) {
  backends::require_own_drivers();
  if (worker_) {
    if (worker_->is_this_thread()) return run_here(calls);
    return worker_->run([&] { run_here(calls); });
  }
  if (current_context() != adopted_) {
    throw DeviceError("the adopted OpenGL context is not current on this thread");
  }
  if (entered_) return run_here(calls);
  enter_adopted();
  try {
    run_here(calls);
  } catch (...) {
    entered_ = false;
    throw;
  }
  entered_ = false;
}

void Driver::post(Calls calls) {
  if (!worker_ || worker_->is_this_thread()) return run(calls);
  throw_if_failed();
  worker_->post([this, calls = std::move(calls)] {
    try {
      run_here(calls);
    } catch (const std::exception& error) {
      fail(fmt::format("queued work failed, so this device's arrays are lost: {}", error.what()));
    }
  });
}

void Driver::flush() {
  post([] { glFlush(); });
}

void Driver::dispose(Calls calls) noexcept {
  if (backends::drivers_are_gone()) return;
  if (worker_ && !worker_->is_this_thread()) return worker_->post(std::move(calls));
  if (worker_ || current_context() == adopted_) return calls();
  const std::scoped_lock lock(disposals_mutex_);
  disposals_.push_back(std::move(calls));
}

void Driver::enter_adopted() {
  // Discard the application's pending errors, so that they are not reported as ours.
  if (take_error() == GL_CONTEXT_LOST) fail(kLost);
  const std::scoped_lock lock(disposals_mutex_);
  for (const Calls& disposal : std::exchange(disposals_, {})) disposal();
  entered_ = true;
}

void Driver::run_here(const Calls& calls) {
  throw_if_failed();
  try {
    calls();
  } catch (...) {
    // A GL error is the likelier cause, and must not be left for the next caller.
    throw_gl_error();
    throw;
  }
  throw_gl_error();
}

void Driver::throw_gl_error() {
  const GLenum error = take_error();
  const std::string explanation = std::exchange(debug_messages_, {});
  if (error == GL_CONTEXT_LOST) fail(kLost);
  if (error != GL_NO_ERROR) throw DeviceError(describe(error) + explanation);
}

void Driver::memory_barrier(unsigned bits) const {
  if (capabilities_.version == Version::Es31) glMemoryBarrier(bits);
}

void Driver::check_for_reset() {
  if (capabilities_.reports_resets && glGetGraphicsResetStatus() != GL_NO_ERROR) fail(kLost);
  throw_if_failed();
}

std::uint64_t Driver::clock_disturbances() {
  if (integer(GL_GPU_DISJOINT_EXT) != 0) ++disturbances_;
  return disturbances_;
}

void Driver::fail(std::string reason) {
  if (failed_) return;
  failure_ = std::move(reason);
  failed_ = true;
}

void Driver::throw_if_failed() const {
  backends::require_own_drivers();
  if (failed_) throw DeviceError(failure_);
}

}  // namespace cellwise::gl
