#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "cellwise/gl.hpp"

namespace cellwise::backends {

/// Compute shaders in a headless context of its own. CELLWISE_GL_DEBUG=1 makes it a debug context.
std::unique_ptr<Backend> open_gles31();

std::unique_ptr<Backend> open_gles31(const gl::Context& context);

/// Null for another kind of back end.
const gl::Context* gl_context_of(const Backend& backend);

/// `buffer` must come from one of these back ends.
gl::Buffer& gl_buffer_of(Buffer& buffer);

}  // namespace cellwise::backends
