// Implements gl::Program of cellwise/gl.hpp: compiling, program binaries and dispatches.

#include <epoxy/gl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "backends/gles/drawing.hpp"
#include "backends/gles/scoped_state.hpp"

namespace cellwise::gl {
namespace {

GLint parameter(GLuint id, GLenum name, PFNGLGETPROGRAMIVPROC get) {
  GLint value = 0;
  get(id, name, &value);
  return value;
}

std::string log_of(GLuint id, PFNGLGETPROGRAMIVPROC get, PFNGLGETPROGRAMINFOLOGPROC get_log) {
  std::string log(parameter(id, GL_INFO_LOG_LENGTH, get), '\0');
  GLsizei length = 0;
  get_log(id, static_cast<GLsizei>(log.size()), &length, log.data());
  log.resize(length);
  return log;
}

bool is_linked(GLuint program) { return parameter(program, GL_LINK_STATUS, glGetProgramiv) != 0; }

/// Precedes the driver's bytes, and is checked first: a driver may crash on another's binary.
struct BinaryHeader {
  /// Covers the driver's identity and all the bytes that follow.
  std::uint64_t checksum = 0;
  std::uint64_t format = 0;
};

std::uint64_t checksum(const Driver& driver, std::span<const std::byte> binary) {
  const std::string& identity = driver.capabilities().description.driver_identity;
  const std::span<const std::byte> rest = binary.subspan(sizeof BinaryHeader::checksum);
  return XXH3_64bits_withSeed(rest.data(), rest.size(),
                              XXH3_64bits(identity.data(), identity.size()));
}

struct UniformType {
  GLint type;
  Element element;
  const char* name;
};

constexpr std::array<UniformType, 13> kUniformTypes{{
    {GL_FLOAT, {Storage::Float32, 1}, "float"},
    {GL_FLOAT_VEC2, {Storage::Float32, 2}, "vec2"},
    {GL_FLOAT_VEC3, {Storage::Float32, 3}, "vec3"},
    {GL_FLOAT_VEC4, {Storage::Float32, 4}, "vec4"},
    {GL_INT, {Storage::Int32, 1}, "int"},
    {GL_INT_VEC2, {Storage::Int32, 2}, "ivec2"},
    {GL_INT_VEC3, {Storage::Int32, 3}, "ivec3"},
    {GL_INT_VEC4, {Storage::Int32, 4}, "ivec4"},
    {GL_UNSIGNED_INT, {Storage::Uint32, 1}, "uint"},
    {GL_UNSIGNED_INT_VEC2, {Storage::Uint32, 2}, "uvec2"},
    {GL_UNSIGNED_INT_VEC3, {Storage::Uint32, 3}, "uvec3"},
    {GL_UNSIGNED_INT_VEC4, {Storage::Uint32, 4}, "uvec4"},
    {GL_BOOL, {Storage::Int32, 1}, "bool (set from an int)"},
}};

struct Uniform {
  const UniformType* type;
  GLint length;
  GLint location;
};

Uniform find_uniform(GLuint program, const std::string& name) {
  const std::vector<ActiveUniform> active = active_uniforms(program);
  const auto found = std::ranges::find_if(active, [&](const ActiveUniform& each) {
    return each.name == name || each.name + "[0]" == name;
  });
  if (found == active.end()) {
    throw ArgumentError(fmt::format("the program has no uniform '{}', or never uses it", name));
  }
  const auto type = static_cast<GLint>(found->type);
  const GLint location = glGetUniformLocation(program, name.c_str());
  const auto* known = std::ranges::find(kUniformTypes, type, &UniformType::type);
  if (known == kUniformTypes.end() || location < 0) {
    throw ArgumentError(fmt::format(
        "uniform '{}' cannot be set: only numbers and vectors outside blocks can", name));
  }
  return {known, found->length, location};
}

void set_uniform(const Uniform& uniform, GLsizei count, const void* values) {
  const Element element = uniform.type->element;
  const auto set = [&](auto numbers, auto... by_components) {
    std::array{by_components...}[element.components - 1](uniform.location, count, numbers);
  };
  if (element.storage == Storage::Float32) {
    set(static_cast<const GLfloat*>(values), glUniform1fv, glUniform2fv, glUniform3fv,
        glUniform4fv);
  } else if (element.storage == Storage::Int32) {
    set(static_cast<const GLint*>(values), glUniform1iv, glUniform2iv, glUniform3iv, glUniform4iv);
  } else {
    set(static_cast<const GLuint*>(values), glUniform1uiv, glUniform2uiv, glUniform3uiv,
        glUniform4uiv);
  }
}

}  // namespace

std::vector<ActiveUniform> active_uniforms(GLuint program) {
  std::vector<ActiveUniform> uniforms(parameter(program, GL_ACTIVE_UNIFORMS, glGetProgramiv));
  const GLint longest = parameter(program, GL_ACTIVE_UNIFORM_MAX_LENGTH, glGetProgramiv);
  for (GLuint index = 0; auto& [name, type, length] : uniforms) {
    GLsizei letters = 0;
    name.resize(longest);
    glGetActiveUniform(program, index++, longest, &letters, &length, &type, name.data());
    name.resize(letters);
    if (name.ends_with("[0]")) name.resize(letters - 3);
  }
  return uniforms;
}

Shader::Shader(const Context& context, std::string_view source, Stage stage)
    : Object(context, [](GLuint id) { glDeleteShader(id); }) {
  if (stage == Stage::Compute && context.version() != Version::Es31) {
    throw ArgumentError("compute shaders need OpenGL ES 3.1; use Program::fragment");
  }
  constexpr std::array kStages{GL_COMPUTE_SHADER, GL_VERTEX_SHADER, GL_FRAGMENT_SHADER};
  driver().run([&] {
    id_ = glCreateShader(kStages.at(static_cast<int>(stage)));
    const std::string terminated(source);
    const char* text = terminated.c_str();
    glShaderSource(id_, 1, &text, nullptr);
    glCompileShader(id_);
    if (parameter(id_, GL_COMPILE_STATUS, glGetShaderiv) != 0) return;
    throw CompileError("the shader does not compile:\n" +
                       log_of(id_, glGetShaderiv, glGetShaderInfoLog));
  });
}

Program::Program(const Context& context) : Object(context, [](GLuint id) { glDeleteProgram(id); }) {
  driver().run([&] {
    id_ = glCreateProgram();
    if (!driver().capabilities().program_binaries) return;
    glProgramParameteri(id_, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
  });
}

Program::Program(const Context& context, const Shader& shader) : Program(context) {
  if (&shader.driver() != &driver()) throw ArgumentError("the shader belongs to another context");
  link({&shader});
}

void Program::link(std::initializer_list<const Shader*> shaders) {
  driver().run([&] {
    for (const Shader* shader : shaders) glAttachShader(id_, shader->id());
    glLinkProgram(id_);
    for (const Shader* shader : shaders) glDetachShader(id_, shader->id());
    if (is_linked(id_)) return;
    throw CompileError("the shader does not link:\n" +
                       log_of(id_, glGetProgramiv, glGetProgramInfoLog));
  });
}

Program::Program(const Context& context, std::string_view source)
    : Program(context, Shader(context, source)) {}

Program Program::load(const Context& context, std::span<const std::byte> binary) {
  BinaryHeader header;
  if (binary.size() > sizeof header) std::memcpy(&header, binary.data(), sizeof header);
  if (binary.size() <= sizeof header || header.checksum != checksum(*context.driver(), binary)) {
    throw DeviceError("the program binary is damaged, or comes from another driver");
  }
  Program program(context);
  context.run([&] {
    glProgramBinary(program.id_, header.format, &binary[sizeof header],
                    static_cast<GLsizei>(binary.size() - sizeof header));
    if (!is_linked(program.id_)) throw DeviceError("the driver rejects the program binary");
  });
  return program;
}

std::vector<std::byte> Program::binary() const {
  if (!driver().capabilities().program_binaries) return {};
  std::vector<std::byte> binary;
  GLenum format = 0;
  GLint length = 0;
  driver().run([&] {
    length = parameter(id_, GL_PROGRAM_BINARY_LENGTH, glGetProgramiv);
    if (length == 0) return;
    binary.resize(sizeof(BinaryHeader) + length);
    glGetProgramBinary(id_, length, &length, &format, &binary[sizeof(BinaryHeader)]);
  });
  if (length == 0) return {};
  binary.resize(sizeof(BinaryHeader) + length);
  BinaryHeader header{.format = format};
  std::memcpy(binary.data(), &header, sizeof header);
  header.checksum = checksum(driver(), binary);
  std::memcpy(binary.data(), &header, sizeof header);
  return binary;
}

void Program::set(const std::string& name, Element element, std::span<const std::byte> values) {
  driver().run([&] {
    const Uniform uniform = find_uniform(id_, name);
    if (uniform.type->element != element) {
      throw ArgumentError(fmt::format("uniform '{}' has the type {}, but the value is {} x {}",
                                      name, uniform.type->name, element.components,
                                      name_of(element.storage)));
    }
    const std::size_t count = values.size() / size_of(element);
    if (std::cmp_greater(count, uniform.length)) {
      throw ArgumentError(fmt::format("uniform '{}' has {} elements in use, but {} were given",
                                      name, uniform.length, count));
    }
    ScopedState state(driver());
    state.use_program(id_);
    set_uniform(uniform, static_cast<GLsizei>(count), values.data());
  });
}

std::array<int, 3> Program::group_size() const {
  std::array<int, 3> size{};
  driver().run([&] { glGetProgramiv(id_, GL_COMPUTE_WORK_GROUP_SIZE, size.data()); });
  return size;
}

Groups Program::groups_covering(const Shape& grid) const {
  if (grid.rank() < 1 || grid.rank() > 3) {
    throw ArgumentError(fmt::format("a grid has 1 to 3 axes, not {}", grid.rank()));
  }
  const std::array<int, 3> size = group_size();
  const auto along = [&](int axis) -> std::int64_t {
    const std::int64_t cells = axis < grid.rank() ? grid[grid.rank() - 1 - axis] : 1;
    return cells > 0 ? (cells - 1) / size[axis] + 1 : 0;
  };
  return {along(0), along(1), along(2)};
}

}  // namespace cellwise::gl
