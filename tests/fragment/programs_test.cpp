// The user's own fragment shaders.

#include <cellwise/gl.hpp>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "support/errors.hpp"

namespace {

namespace cw = cellwise;
namespace gl = cellwise::gl;
using cw::testing::expect_error;
using testing::ElementsAre;

constexpr const char* kScaleTexels = R"(#version 300 es
precision highp float;
uniform highp sampler2D a;
uniform float factor;
out vec4 result;
void main() { result = factor * texelFetch(a, ivec2(gl_FragCoord.xy), 0); })";

std::vector<float> counting(int count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

class Gles30Program : public testing::Test {
 protected:
  gl::Context context = gl::Context::create({.version = gl::Version::Es30});
  gl::Program scale = gl::Program::fragment(context, kScaleTexels);
};

TEST_F(Gles30Program, RunsOnMatricesOfEveryLayout) {
  scale.set("factor", -2.0F);
  for (const gl::Layout layout : {gl::Layout::Plain, gl::Layout::Packed}) {
    for (const bool half : {false, true}) {
      const gl::Matrix matrix{3, 5, layout, half};
      const gl::Texture a = upload_matrix(context, matrix, counting(15));
      const gl::Texture b = matrix_texture(context, matrix);
      scale.draw({{b}}, {{"a", a}});
      const gl::Readback pending(b);
      scale.draw({{a}}, {{"a", b}});
      const std::vector<float> once = decode_matrix(matrix, pending.wait());
      const std::vector<float> twice = download_matrix(matrix, a);
      EXPECT_TRUE(pending.ready());
      for (int i = 0; i < 15; ++i) {
        EXPECT_EQ(once[i], -2 * (i + 1));
        EXPECT_EQ(twice[i], 4 * (i + 1));
      }
    }
  }
}

TEST_F(Gles30Program, APackedTexelHoldsABlockOfTwoByTwo) {
  const gl::Texture a = upload_matrix(context, {2, 3, gl::Layout::Packed}, counting(6));
  EXPECT_THAT(gl::decode_matrix({1, 8}, a.read()), ElementsAre(1, 2, 4, 5, 3, 0, 6, 0));
}

TEST_F(Gles30Program, WritesAnyRegionOfCells) {
  scale.set("factor", 1.0F);
  for (const gl::Layout layout : {gl::Layout::Plain, gl::Layout::Packed}) {
    const gl::Matrix matrix{5, 6, layout};
    const gl::Texture a = upload_matrix(context, matrix, counting(30));
    for (const gl::Rectangle region :
         {gl::Rectangle{1, 1, 4, 4}, {0, 2, 6, 2}, {3, 0, 1, 5}, {2, 3, 1, 1}}) {
      const gl::Texture b = upload_matrix(context, matrix, std::vector<float>(30));
      scale.draw({{b}, region, layout}, {{"a", a}});
      std::vector<float> wanted(30);
      for (int y = region.y; y < region.y + region.height; ++y) {
        std::iota(&wanted[6 * y + region.x], &wanted[6 * y + region.x] + region.width,
                  6 * y + region.x + 1);
      }
      EXPECT_EQ(download_matrix(matrix, b), wanted);
    }
  }
}

TEST_F(Gles30Program, DrawsSeveralOutputs) {
  const gl::Texture numbers = gl::matrix_texture(context, {1, 2});
  const gl::Texture pixels(context, 2, 1);
  gl::Program::fragment(context, R"(#version 300 es
    precision highp float;
    in vec2 uv;
    uniform vec2 cw_size;
    layout(location = 0) out float column;
    layout(location = 1) out vec4 color;
    void main() { column = floor(uv.x * cw_size.x); color = vec4(column, 0, 0, 1); })")
      .draw({{numbers, pixels}});
  EXPECT_THAT(gl::download_matrix({1, 2}, numbers), ElementsAre(0, 1));
  constexpr std::byte kFull{255};
  EXPECT_THAT(gl::Readback(pixels, {{1, 0, 1, 1}}).wait()[0], kFull);
  EXPECT_EQ(pixels.read()[0], std::byte{0});
}

TEST_F(Gles30Program, MistakesAreNamedAndSpoilNothing) {
  const gl::Matrix matrix{2, 2};
  const gl::Texture a = upload_matrix(context, matrix, counting(4));
  const gl::Texture b = upload_matrix(context, matrix, counting(4));
  const gl::Texture other(context, 3, 2, gl::Texture::Format::R32i);
  const auto refused = [](const std::function<void()>& call, const std::string& message) {
    expect_error<cw::ArgumentError>(call, {message});
  };
  refused([&] { scale.draw({{b}}); }, "sampler 'a'");
  refused([&] { scale.draw({{b}}, {{"a", a}, {"c", a}}); }, "no sampler 'c'");
  refused([&] { scale.draw({{b}}, {{"a", other}}); }, "isampler2D");
  refused([&] { scale.draw({{b}}, {{"a", b}}); }, "cannot read the texture that it writes");
  refused([&] { scale.draw({}, {{"a", a}}); }, "output textures");
  refused([&] { scale.draw({{b, other}}, {{"a", a}}); }, "one size");
  refused([&] { scale.draw({{b}, {{1, 1, 2, 1}}}, {{"a", a}}); }, "2 x 1 at (1, 1)");
  refused([&] { scale.draw({{b}, {}, gl::Layout::Packed}, {{"a", a}}); }, "four floats");
  refused([&] { upload_matrix(context, matrix, counting(5)); }, "5 values");
  refused([&] { gl::matrix_texture(context, {0, 2}); }, "each side");
  refused([&] { gl::download_matrix({2, 3}, a); }, "3 columns");
  refused([&] { gl::Program(context, "#version 310 es"); }, "3.1");
  expect_error<cw::CompileError>([&] { gl::Program::fragment(context, "void main() { oops; }"); },
                                 {"oops"});
  EXPECT_EQ(download_matrix(matrix, b), counting(4));
}

TEST(Gles20Program, KeepsFloatsInBytes) {
  const gl::Context context = gl::Context::create({.version = gl::Version::Es20});
  const gl::Program halve = gl::Program::fragment(context, std::string(gl::packing_glsl()) + R"(
    varying vec2 uv;
    uniform sampler2D a;
    void main() { gl_FragColor = cw_pack(0.5 * cw_unpack(texture2D(a, uv))); })");
  const gl::Matrix matrix{1, 3};
  const gl::Texture a = upload_matrix(context, matrix, std::vector{0.1F, -3e38F, INFINITY});
  const gl::Texture b = matrix_texture(context, matrix);
  halve.draw({{b}}, {{"a", a}});
  EXPECT_THAT(download_matrix(matrix, b), ElementsAre(0.05F, -1.5e38F, INFINITY));
  expect_error<cw::ArgumentError>([&] { gl::matrix_texture(context, {2, 2, gl::Layout::Packed}); },
                                  {"only Rgba8"});
}

// Mesa gives its newest version to whoever asks for an older one, unless it is told not to.
TEST(Gles20Program, RunsInTheVersionThatMesaIsHeldTo) {
  const char* held = std::getenv("MESA_GLES_VERSION_OVERRIDE");
  if (held == nullptr || std::string(held) != "2.0") GTEST_SKIP() << "ctest sets that up.";
  const gl::Context context = gl::Context::create({.version = gl::Version::Es20});
  expect_error<cw::DeviceError>([&] { gl::Buffer(context, 16); }, {"GL_INVALID"});
  expect_error<cw::DeviceError>([] { cw::Device::open("gles30"); }, {"OpenGL ES 3.0"});
}

}  // namespace
