#pragma once

#include <cstdint>
#include <memory>

#include "backends/backend.hpp"
#include "cellwise/gl.hpp"

namespace cellwise::backends {

/// How gles30 keeps numbers in textures.
enum class Texels : std::uint8_t {
  Quads,
  HalfQuads,  ///< Floats are rounded to 16 bits as they are stored.
  Single,     ///< One word per texel. It exists to measure what packing gains.
};

/// Fragment shaders: gles20 in a context of that version, and otherwise gles30.
std::unique_ptr<Backend> open_fragment(const gl::Context& context, Texels texels = Texels::Quads);

/// Null for another kind of back end.
const gl::Context* fragment_context_of(const Backend& backend);

/// Copies the first texels of a fragment back end's buffer into a texture, without leaving the GPU.
void unfold(Backend& backend, Buffer& from, gl::Texture& to);

}  // namespace cellwise::backends
