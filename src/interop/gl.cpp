// The parts of cellwise/gl.hpp that deal in devices and arrays.

#include "cellwise/gl.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/gles/drawing.hpp"
#include "backends/gles/fragment_backend.hpp"
#include "backends/gles/gles_backend.hpp"
#include "backends/gles/scoped_state.hpp"
#include "interop/arrays.hpp"
#include "runtime/access.hpp"

namespace cellwise::gl {
namespace {

using runtime::Access;

const Context* context_behind(const backends::Backend& backend) {
  const Context* compute = backends::gl_context_of(backend);
  return compute != nullptr ? compute : backends::fragment_context_of(backend);
}

void require_context(const AnyArray& array, const Driver& driver) {
  const Context* context = context_behind(interop::backend_of(array));
  if (context != nullptr && context->driver().get() == &driver) return;
  throw ArgumentError(
      fmt::format("the array is on another device ('{}') than this OpenGL context's; upload it to "
                  "context.device()",
                  array.device().name()));
}

GLuint buffer_id(const AnyArray& array) {
  return backends::gl_buffer_of(Access::buffer(array)).id();
}

const Object* object_of(const Binding& binding) {
  if (binding.buffer != nullptr) return binding.buffer;
  return binding.image != nullptr ? binding.image : binding.sampler;
}

bool is_storage(const Binding& binding) {
  return binding.image == nullptr && binding.sampler == nullptr;
}

/// A shader that runs with a block unbound may touch any memory.
void check_storage_blocks(GLuint program, const std::vector<Binding>& bindings) {
  GLint blocks = 0;
  glGetProgramInterfaceiv(program, GL_SHADER_STORAGE_BLOCK, GL_ACTIVE_RESOURCES, &blocks);
  for (GLint block = 0; block < blocks; ++block) {
    constexpr GLenum kAsked = GL_BUFFER_BINDING;
    GLint point = 0;
    glGetProgramResourceiv(program, GL_SHADER_STORAGE_BLOCK, block, 1, &kAsked, 1, nullptr, &point);
    const auto is_here = [&](const Binding& each) {
      return is_storage(each) && each.point == point;
    };
    if (std::ranges::none_of(bindings, is_here)) {
      throw ArgumentError(
          fmt::format("nothing is bound to the storage block at binding {}", point));
    }
  }
}

void bind(ScopedState& state, const Binding& binding) {
  if (binding.buffer != nullptr) return state.bind_storage(binding.point, binding.buffer->id());
  if (binding.sampler != nullptr) return state.bind_sampler(binding.point, binding.sampler->id());
  if (binding.image != nullptr) {
    return state.bind_image(binding.point, binding.image->id(),
                            info(binding.image->format()).internal);
  }
  const AnyArray& array = interop::array_of(binding.array);
  state.bind_storage(binding.point, buffer_id(array), interop::bound_bytes(array));
}

}  // namespace

Context Context::of(const Device& device) {
  const Context* behind = context_behind(Access::backend(device));
  if (behind == nullptr) {
    throw ArgumentError(fmt::format("device '{}' has no OpenGL context", device.name()));
  }
  Context context(behind->driver());
  context.device_ = device;
  return context;
}

const Device& Context::device() {
  if (device_) return *device_;
  if (version() == Version::Es31) {
    return device_.emplace(Access::adopt("gles31", backends::open_gles31(*this)));
  }
  return device_.emplace(Access::adopt(version() == Version::Es30 ? "gles30" : "gles20",
                                       backends::open_fragment(*this)));
}

void Texture::write(const AnyArray& texels) {
  require_context(texels, driver());
  interop::check_texels(texels, width_, height_, texel());
  Access::check_faults(texels);
  if (driver().capabilities().version == Version::Es31) return unpack(buffer_id(texels), nullptr);
  if (texel() != Element{Storage::Float32, 4} && format_ != Format::Rgba8) {
    throw ArgumentError("on this device, an array fills only a texture of four floats or bytes");
  }
  backends::unfold(interop::backend_of(texels), Access::buffer(texels), *this);
}

void Program::dispatch(const Groups& groups, const std::vector<Binding>& bindings) const {
  interop::check_groups(groups, driver().capabilities().max_groups);
  std::vector<const detail::ArrayUse*> arrays;
  for (const Binding& binding : bindings) {
    const Object* object = object_of(binding);
    if (object == nullptr) {
      require_context(interop::array_of(binding.array), driver());
      arrays.push_back(&binding.array);
    } else if (&object->driver() != &driver()) {
      throw ArgumentError(fmt::format("binding {} belongs to another context", binding.point));
    }
  }
  interop::prepare_writes(arrays);
  driver().run([&] {
    check_storage_blocks(id_, bindings);
    ScopedState state(driver());
    // A binding that the driver refuses must throw before the shader runs.
    driver().run([&] {
      state.use_program(id_);
      for (const Binding& binding : bindings) bind(state, binding);
    });
    glDispatchCompute(groups.x, groups.y, groups.z);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
  });
}

}  // namespace cellwise::gl
