#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <cellwise/gl.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "backends/gles/egl.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
namespace gl = cellwise::gl;
using cw::testing::expect_error;
using testing::Each;
using testing::ElementsAre;

constexpr const char* kScale = R"(#version 310 es
layout(local_size_x = 4) in;
layout(std430, binding = 0) readonly buffer A { float a[]; };
layout(std430, binding = 1) buffer B { float b[]; };
uniform float factor;
uniform ivec2 offsets[2];
void main() {
  int x = int(gl_GlobalInvocationID.x);
  if (x < a.length()) b[x] = a[x] * factor + float(offsets[0].x + offsets[1].y);
})";

constexpr const char* kInvert = R"(#version 310 es
layout(local_size_x = 2, local_size_y = 2) in;
layout(binding = 1) uniform highp sampler2D from;
layout(rgba8, binding = 0) writeonly uniform highp image2D to;
void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  imageStore(to, at, 1.0 - texelFetch(from, at, 0));
})";

const cw::JsKernel& increment() {
  static const auto kernel = cw::js_kernel("function f(a) { return a[this.thread.x] + 1; }");
  return kernel;
}

std::vector<int> numbers(const std::vector<std::byte>& bytes) {
  std::vector<int> values;
  values.reserve(bytes.size());
  for (const std::byte byte : bytes) values.push_back(std::to_integer<int>(byte));
  return values;
}

/// Stands in for a driver's function, whose pointer libepoxy lets anybody change.
template <typename Function>
class Replaced {
 public:
  Replaced(Function& slot, std::type_identity_t<Function> stand_in)
      : slot_(slot), real_(std::exchange(slot, stand_in)) {}
  ~Replaced() { slot_ = real_; }

 private:
  Function& slot_;
  Function real_;
};

class Gl : public testing::Test {
 protected:
  cw::Device device = cw::testing::shared_device("gles31");
  gl::Context context = gl::Context::of(device);
};

TEST_F(Gl, AShaderRunsInOrderWithKernels) {
  gl::Program scale(context, kScale);
  scale.set("factor", 10.0F);
  scale.set("offsets", std::vector<cw::Vec<int, 2>>{{100, 0}, {0, 200}});
  const cw::AnyArray a = increment()(device.upload<float>({0, 1, 2, 3, 4}));
  cw::Array<float> b = device.zeros<float>({5});
  const cw::Array<float> before = b;

  EXPECT_THAT(scale.group_size(), ElementsAre(4, 1, 1));
  scale.dispatch(scale.groups_covering(a.shape()), {gl::read(0, a), gl::write(1, b)});

  EXPECT_THAT(increment()(b).read(), ElementsAre(311, 321, 331, 341, 351));
  EXPECT_THAT(before.read(), Each(0));
}

// CTest also runs it with the extension hidden that lets a buffer stay mapped.
TEST_F(Gl, AMappedBufferCanBeRead) {
  gl::Buffer buffer(context, 2 * sizeof(float), gl::Buffer::Usage::Readback);
  const std::array numbers{1.0F, 2.0F};
  buffer.write(std::as_bytes(std::span(numbers)));
  gl::Fence(context).wait();
  EXPECT_EQ(buffer.map().size(), sizeof numbers);
  EXPECT_THAT(buffer.read<float>(), ElementsAre(1, 2));
  EXPECT_THAT(increment()(device.upload<float>({1})).read(), ElementsAre(2));
}

TEST_F(Gl, AShaderPassesOnTheFaultsOfItsInputs) {
  const auto outside = cw::js_kernel("function f(a) { return a[9]; }", {.checked = true});
  cw::AnyArray b = device.zeros<float>({1});
  gl::Program(context, kScale).dispatch({1}, {gl::read(0, outside(b)), gl::write(1, b)});
  EXPECT_THROW(b.read(), cw::KernelFault);
}

TEST_F(Gl, MistakesAreNamedAndSpoilNothing) {
  expect_error<cw::CompileError>(
      [&] {
        gl::Shader(context,
                   "#version 310 es\nlayout(local_size_x = 1) in;\nvoid main() { oops = 1; }");
      },
      {"does not compile", "oops"});
  EXPECT_THROW(gl::Program(context, "#version 310 es\nlayout(local_size_x = 1) in;"),
               cw::CompileError);

  gl::Program scale(context, kScale);
  cw::AnyArray a = device.upload<float>({1});
  cw::AnyArray elsewhere = cw::testing::shared_device("reference").upload<float>({1});
  const auto refused = [](const std::function<void()>& action, const std::string& part) {
    expect_error<cw::ArgumentError>(action, {part});
  };
  refused([&] { scale.set("facter", 1.0F); }, "'facter'");
  refused([&] { scale.set("factor", 1); }, "type float");
  refused([&] { scale.set("offsets", std::vector<cw::Vec<int, 2>>(3)); }, "2 elements");
  refused([&] { scale.dispatch({1}, {gl::read(0, a)}); }, "binding 1");
  refused([&] { scale.dispatch({1, 0}, {gl::read(0, a), gl::write(1, a)}); }, "along y");
  refused([&] { scale.dispatch({1, 1, 1LL << 32}, {gl::read(0, a), gl::write(1, a)}); }, "along z");
  refused([&] { scale.dispatch({1}, {gl::read(0, a), gl::write(1, elsewhere)}); },
          "another device");
  refused([&] { gl::Context::of(elsewhere.device()); }, "no OpenGL context");
  refused([&] { gl::Buffer(context, 8).write(std::vector<std::byte>(4), 6); }, "outside");
  refused([&] { gl::Texture(context, 0, 4); }, "each side");
  refused([&] { gl::Texture::borrow(context, 12345); }, "no texture 12345");

  gl::Program moved = std::move(scale);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  refused([&] { scale.group_size(); }, "moved from");
  moved.set("factor", 3.0F);
  moved.dispatch({1}, {gl::read(0, a), gl::write(1, a)});
  EXPECT_THAT(a.read(), ElementsAre(3));
}

TEST_F(Gl, AMistakeInANativeFunctionIsTheUsers) {
  const auto kernel = cw::js_kernel({.text = "function f(a) { return broken(a[0]); }",
                                     .natives = {{"broken",
                                                  cw::NativeFunction::Language::Glsl,
                                                  "float broken(float x) { return oops; }",
                                                  {cw::Element{}}}}});
  expect_error<cw::CompileError>([&] { kernel(device.upload<float>({1})); }, {"native", "oops"});
}

TEST_F(Gl, ABinaryLoadsInAnotherContextUnlessDamaged) {
  std::vector<std::byte> binary = gl::Program(context, kScale).binary();
  ASSERT_FALSE(binary.empty());

  const gl::Context other = gl::Context::create();
  gl::Program loaded = gl::Program::load(other, binary);
  const std::array<float, 4> values{1, 2, 3, 4};
  gl::Buffer a(other, sizeof values);
  const gl::Buffer b(other, sizeof values);
  a.write(std::as_bytes(std::span(values)));
  loaded.set("factor", 2.0F);
  loaded.dispatch({1}, {gl::storage(0, a), gl::storage(1, b)});
  EXPECT_THAT(b.read<float>(), ElementsAre(2, 4, 6, 8));

  binary[binary.size() / 2] ^= std::byte{1};
  expect_error<cw::DeviceError>([&] { gl::Program::load(other, binary); }, {"damaged"});
  expect_error<cw::DeviceError>([&] { gl::Program::load(other, {}); }, {"damaged"});
}

TEST_F(Gl, TexturesTakeArraysAndServeShaders) {
  gl::Texture from(context, 2, 1);
  const gl::Texture to(context, 2, 1);
  gl::draw(device.upload<int>({10, 20, 30, 40, 50, 60}, {1, 2, 3}), from);
  gl::Program(context, kInvert).dispatch({1}, {gl::sampler(1, from), gl::image(0, to)});
  EXPECT_THAT(numbers(to.read()), ElementsAre(245, 235, 225, 0, 215, 205, 195, 0));

  gl::Texture floats(context, 1, 1, gl::Texture::Format::Rgba32f);
  const cw::AnyArray texel = device.upload<float>({-1, 0.1F, 1e9F, 4}, {1, 1, 4});
  floats.write(texel);
  EXPECT_EQ(floats.read(), texel.read<std::byte>());

  expect_error<cw::ArgumentError>([&] { gl::draw(device.zeros<float>({2, 1}), from); },
                                  {"[1, 2]", "[2, 1]"});
  EXPECT_THROW(gl::draw(device.upload<float>({0, 2}, {1, 2}), from), cw::KernelFault);
}

TEST_F(Gl, ATimerDiscardsADisturbedReading) {
  const cw::AnyArray a = device.zeros<float>({1 << 16});
  gl::Timer calm(context);
  increment()(a);
  const gl::Fence done(context);
  EXPECT_THAT(calm.stop(), testing::Optional(testing::Gt(0)));
  EXPECT_TRUE(done.ready());

  gl::Timer outer(context);
  {
    gl::Timer inner(context);
    const Replaced disjoint(glGetIntegerv, [](GLenum, GLint* value) { *value = 1; });
    EXPECT_EQ(inner.stop(), std::nullopt);
  }
  // The driver reports a disturbance only once, and it spoils every timer that was running.
  EXPECT_EQ(outer.stop(), std::nullopt);
  EXPECT_NE(gl::Timer(context).stop(), std::nullopt);
}

TEST(GlErrors, TheDebugOptionAddsTheDriversWords) {
  const auto message = [](bool debug) -> std::string {
    try {
      gl::Context::create({.debug = debug}).run([] { glEnable(0x1234); });
    } catch (const cw::DeviceError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(message(false), "OpenGL reports GL_INVALID_ENUM");
  EXPECT_THAT(message(true), testing::MatchesRegex("OpenGL reports GL_INVALID_ENUM: .+"));
}

TEST(GlErrors, RunningOutOfMemoryLeavesTheDeviceUsable) {
  gl::Context context = gl::Context::create();
  const cw::AnyArray a = context.device().upload<float>({1});
  context.device().finish();
  {
    static GLenum pending = GL_OUT_OF_MEMORY;
    const Replaced error(glGetError, [] { return std::exchange(pending, GL_NO_ERROR); });
    expect_error<cw::DeviceError>([&] { gl::Buffer(context, 64); }, {"out of memory"});
  }
  EXPECT_THAT(increment()(a).read(), ElementsAre(2));
}

TEST(GlErrors, AFailedLaunchGivesNoNumbers) {
  gl::Context context = gl::Context::create();
  const cw::AnyArray a = context.device().upload<float>({1});
  const Replaced failing(glDispatchCompute, [](GLuint, GLuint, GLuint) { glEnable(0x1234); });
  expect_error<cw::DeviceError>([&] { increment()(a).read(); }, {"queued work failed"});
}

TEST(GlErrors, ALostContextGivesNoNumbers) {
  gl::Context context = gl::Context::create();
  const cw::AnyArray a = context.device().upload<float>({1});
  {
    const Replaced reset(glGetGraphicsResetStatus,
                         []() -> GLenum { return GL_UNKNOWN_CONTEXT_RESET; });
    expect_error<cw::DeviceError>([&] { a.read(); }, {"lost"});
  }
  expect_error<cw::DeviceError>([&] { increment()(a); }, {"lost"});
}

/// In a fresh process with one more variable in its environment.
void expect_unavailable(const char* variable, const std::string& value, const std::string& reason) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const char* old = std::getenv(variable);
  const std::optional<std::string> saved =
      old != nullptr ? std::optional<std::string>(old) : std::nullopt;
  setenv(variable, value.c_str(), 1);
  const auto report = [] {
    for (const cw::DeviceInfo& info : cw::Device::list()) {
      if (info.name == "gles31" && !info.available) std::cerr << info.reason;
    }
    std::exit(cw::Device::open().name() == "gles31" ? 1 : 0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0), reason);
  saved ? setenv(variable, saved->c_str(), 1) : unsetenv(variable);
}

TEST(GlErrors, AMissingDriverOnlyMakesTheDeviceUnavailable) {
  expect_unavailable("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json", "no driver.*install");
}

TEST(GlErrors, AnUnusableLibraryOnlyMakesTheDeviceUnavailable) {
  const std::filesystem::path folder = std::getenv("CELLWISE_CACHE_DIR");
  std::ofstream(folder / "libGLESv2.so.2") << "not a library";
  const char* others = std::getenv("LD_LIBRARY_PATH");
  expect_unavailable("LD_LIBRARY_PATH", folder.string() + ":" + (others != nullptr ? others : ""),
                     "libGLESv2.so.2.*apt-get install");
}

/// An application with something of its own at every binding that Cellwise uses.
class Adopted : public testing::Test {
 protected:
  Adopted() {
    glGenBuffers(1, &buffer_);
    for (const GLenum target : {GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_PIXEL_PACK_BUFFER}) {
      glBindBuffer(target, buffer_);
    }
    glBufferData(GL_COPY_READ_BUFFER, 1024, nullptr, GL_STATIC_DRAW);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, 0, buffer_, 256, 64);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, buffer_);
    glBindBuffer(GL_SHADER_STORAGE_BUFFER, 0);

    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    GLuint other = 0;
    glGenTextures(1, &other);
    glActiveTexture(GL_TEXTURE3);
    glBindTexture(GL_TEXTURE_2D, other);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_R32F, 1, 1);
    glBindImageTexture(0, other, 0, GL_FALSE, 0, GL_READ_ONLY, GL_R32F);

    GLuint framebuffer = 0;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ZERO, GL_ZERO);
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &kScale));
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer_);
    for (const GLenum name : kPixelStore) glPixelStorei(name, 8);
  }

  static std::vector<GLint64> state() {
    std::vector<GLint64> values{glGetError()};
    const auto note = [&](GLenum name) { glGetInteger64v(name, &values.emplace_back()); };
    for (const GLenum name : kPixelStore) note(name);
    for (const GLenum name :
         {GL_CURRENT_PROGRAM, GL_ACTIVE_TEXTURE, GL_TEXTURE_BINDING_2D, GL_COPY_READ_BUFFER_BINDING,
          GL_COPY_WRITE_BUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING,
          GL_PIXEL_UNPACK_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_BINDING,
          GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING, GL_ARRAY_BUFFER_BINDING,
          GL_VERTEX_ARRAY_BINDING, GL_BLEND, GL_DITHER, GL_SCISSOR_TEST}) {
      note(name);
    }
    for (GLuint index = 0; index < 3; ++index) {
      for (const GLenum name : {GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
                                GL_SHADER_STORAGE_BUFFER_SIZE, GL_IMAGE_BINDING_NAME,
                                GL_IMAGE_BINDING_ACCESS, GL_IMAGE_BINDING_FORMAT}) {
        glGetInteger64i_v(name, index, &values.emplace_back());
      }
    }
    return values;
  }

  GLuint texture = 0;

 private:
  static constexpr std::array<GLenum, 8> kPixelStore{
      GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS,
      GL_PACK_ALIGNMENT,   GL_PACK_ROW_LENGTH,   GL_PACK_SKIP_ROWS,   GL_PACK_SKIP_PIXELS};

  gl::HeadlessContext applications_{gl::ContextOptions{}};
  GLuint buffer_ = 0;
};

TEST_F(Adopted, DrawsIntoTheApplicationsTextureAndLeavesTheStateAlone) {
  const std::vector<GLint64> before = state();
  ASSERT_EQ(before[0], GL_NO_ERROR);
  {
    gl::Context context = gl::Context::adopt();
    gl::Texture target = gl::Texture::borrow(context, texture);
    const cw::AnyArray grey = increment()(context.device().upload<float>({-1, -0.8F}));
    gl::draw(grey.reshaped({2, 1}), target);
    EXPECT_THAT(numbers(target.read()), ElementsAre(0, 0, 0, 255, 51, 51, 51, 255));
    EXPECT_THAT(grey.read(), ElementsAre(0, testing::FloatEq(0.2F)));

    const gl::Texture inverse(context, 1, 2);
    gl::Program(context, kInvert).dispatch({1}, {gl::sampler(1, target), gl::image(0, inverse)});
    EXPECT_THAT(numbers(inverse.read()), ElementsAre(255, 255, 255, 0, 204, 204, 204, 0));
    gl::Program::fragment(context, "void main() { gl_FragColor = vec4(1.0); }").draw({{inverse}});
    EXPECT_THAT(numbers(inverse.read()), Each(255));
    EXPECT_GT(context.device().time([&] { increment()(grey); }), 0);
    EXPECT_EQ(state(), before);
  }
  EXPECT_EQ(state(), before);
  EXPECT_TRUE(glIsTexture(texture));
}

TEST_F(Adopted, DrawsAsTheManualShows) {
  const GLuint texture_id = texture;
  const int height = 2, width = 1;
  const cw::JsKernel paint = cw::js_kernel("() => 2 * this.thread.y");
#include "manual/devices/drawing-in-your-application.inc"
  EXPECT_THAT(numbers(texture.read()), ElementsAre(0, 0, 0, 255, 255, 255, 255, 255));
}

TEST(Manual, NativeFunctions) {
#include "manual/cpp-api/kernels-in-javascript.inc"
  const cw::AnyArray shaded =
      shade(cw::testing::shared_device("gles31").upload({0.0F, 1.0F, 2.0F}));
  EXPECT_THAT(shaded.read<std::uint8_t>(), ElementsAre(0, 127, 255));
}

TEST(Manual, ComputeShaders) {
#include "manual/devices/your-own-glsl.inc"
  EXPECT_THAT(b.read(), ElementsAre(10, 20, 30));
}

TEST(Manual, FragmentShaders) {
  const std::vector<float> values(15, 1.5F);
#include "manual/fragment-shaders/your-own-fragment-shaders.inc"
  EXPECT_EQ(doubled, std::vector(15, 3.0F));
}

TEST_F(Adopted, OurOwnDeviceLeavesTheCurrentContextAlone) {
  const EGLContext current = eglGetCurrentContext();
  EXPECT_THAT(increment()(cw::testing::shared_device("gles31").upload<float>({1})).read(),
              ElementsAre(2));
  EXPECT_EQ(eglGetCurrentContext(), current);
}

TEST_F(Adopted, WorksOnlyWhereItIsCurrent) {
  gl::Context context = gl::Context::adopt();
  const cw::AnyArray a = context.device().upload<float>({1});
  std::optional<gl::Buffer> buffer(std::in_place, context, 16);
  const GLuint id = buffer->id();
  std::thread([&] {
    expect_error<cw::DeviceError>([&] { a.read(); }, {"not current"});
    expect_error<cw::DeviceError>([] { gl::Context::adopt(); }, {"no EGL context"});
    buffer.reset();
  }).join();

  // Neither that nor the application's own error gets in the way.
  glEnable(0x1234);
  EXPECT_TRUE(glIsBuffer(id));
  context.run([] {});
  EXPECT_FALSE(glIsBuffer(id));
  EXPECT_THAT(a.read(), ElementsAre(1));
}

TEST_F(Adopted, MayBeDesktopOpenGl) {
  EGLDisplay display = eglGetCurrentDisplay();
  eglMakeCurrent(display, nullptr, nullptr, nullptr);
  eglBindAPI(EGL_OPENGL_API);
  const std::array<EGLint, 5> version{EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5,
                                      EGL_NONE};
  EGLContext desktop = eglCreateContext(display, EGL_NO_CONFIG_KHR, nullptr, version.data());
  ASSERT_TRUE(eglMakeCurrent(display, nullptr, nullptr, desktop));
  EXPECT_THAT(increment()(gl::Context::adopt().device().upload<float>({1})).read(), ElementsAre(2));
  eglDestroyContext(display, desktop);
}

}  // namespace
