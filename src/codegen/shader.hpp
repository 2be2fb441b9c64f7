#pragma once

// Compute shaders from scheduled programs that passes::lower made for a shader target. Their
// bindings and uniforms are those of `plan_launch`. Of the user's text only native functions reach
// the shader; calling one that is written in the other language is a CompileError.

#include <string>

#include "ir/function.hpp"

namespace cellwise::codegen {

/// The name of the uniform block, an array of vectors of four Ints.
inline constexpr const char* kUniformBlockName = "cw_words";

/// GLSL ES 3.10.
std::string print_glsl(const ir::Function& program);

std::string print_wgsl(const ir::Function& program);

}  // namespace cellwise::codegen
