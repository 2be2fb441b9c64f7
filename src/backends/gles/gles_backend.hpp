#pragma once

#include <functional>
#include <memory>

#include "backends/backend.hpp"
#include "cellwise/gl.hpp"

namespace cellwise::backends {

/// A context for a device. CELLWISE_GL_DEBUG=1 makes it a debug context.
gl::Context headless_context(gl::Version version);

/// `Backend::time` for a device in this context.
double time_in(const gl::Context& context, const std::function<void()>& enqueue);

/// Compute shaders in a headless context of its own.
std::unique_ptr<Backend> open_gles31();

std::unique_ptr<Backend> open_gles31(const gl::Context& context);

/// Null for another kind of back end.
const gl::Context* gl_context_of(const Backend& backend);

/// `buffer` must come from one of these back ends.
gl::Buffer& gl_buffer_of(Buffer& buffer);

}  // namespace cellwise::backends
