// A reaction-diffusion pattern grows in a GLFW window, and no number ever leaves the GPU.
// Shows an adopted context, and drawing into a texture. Usage: window [FRAMES]

#include <epoxy/gl.h>
// libepoxy must come before GLFW.
#include <GLFW/glfw3.h>

#include <cellwise/cellwise.hpp>
#include <cellwise/gl.hpp>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>

namespace cw = cellwise;

namespace {

constexpr int kWidth = 320;
constexpr int kHeight = 200;
constexpr int kStepsEachFrame = 16;

// A cell holds two chemicals: x is food, which y eats to make more of itself (Gray and Scott).
using Chemicals = cw::In<cw::Vec<float, 2>, 2, cw::Boundary::Wrap>;

cw::Float2 seed(const cw::Cell& cell) {
  const cw::Bool in_patch = cell.x % 80 < 8 && cell.y % 50 < 8;
  return {cw::select(in_patch, 0.5F, 1.0F), cw::select(in_patch, 0.5F * cw::random(), 0.0F)};
}

cw::Float2 react(const cw::Cell& cell, Chemicals field) {
  constexpr float kFeed = 0.037F;
  constexpr float kKill = 0.06F;
  const cw::Float2 here = field(cell.y, cell.x);
  const cw::Float2 inflow = field(cell.y - 1, cell.x) + field(cell.y + 1, cell.x) +
                            field(cell.y, cell.x - 1) + field(cell.y, cell.x + 1) - 4 * here;
  const cw::Float eaten = here.x * here.y * here.y;
  return {here.x + 0.16F * inflow.x - eaten + kFeed * (1 - here.x),
          here.y + 0.08F * inflow.y + eaten - (kFeed + kKill) * here.y};
}

cw::Float3 shade(const cw::Cell& cell, Chemicals field) {
  const cw::Float glow = 2.8F * field(cell.y, cell.x).y;
  return {glow * glow, 0.05F + 0.7F * glow, 0.2F + 0.3F * glow};
}

/// Row 0 of an image is its top, and a window's is its bottom, so this turns the texture over.
void show(GLFWwindow* window) {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window, &width, &height);
  glBlitFramebuffer(0, 0, kWidth, kHeight, 0, height, width, 0, GL_COLOR_BUFFER_BIT, GL_LINEAR);
  glfwSwapBuffers(window);
  if (glGetError() != GL_NO_ERROR) throw std::runtime_error("could not show the texture");
}

/// Everything that is made in the window's context ends here, before the window does.
void animate(GLFWwindow* window, int frames) {
  cw::gl::Context context = cw::gl::Context::adopt();
  cw::gl::Texture texture(context, kWidth, kHeight);

  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture.id(), 0);

  const auto step = cw::kernel(react);
  const auto colours = cw::kernel(shade);
  auto field = cw::kernel(seed).on(context.device()).over({kHeight, kWidth})();
  for (int frame = 0; frame < frames && !glfwWindowShouldClose(window); ++frame) {
    for (int i = 0; i < kStepsEachFrame; ++i) field = step(field);
    // With `clamp` nothing can fault, so nothing is waited for.
    cw::gl::draw(colours(field), texture, {.clamp = true});
    show(window);
    glfwPollEvents();
  }
}

GLFWwindow* open_window() {
  GLFWwindow* window = nullptr;
  if (glfwInit()) {
    glfwWindowHint(GLFW_CONTEXT_CREATION_API, GLFW_EGL_CONTEXT_API);
    glfwWindowHint(GLFW_CLIENT_API, GLFW_OPENGL_ES_API);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 1);
    window = glfwCreateWindow(3 * kWidth, 3 * kHeight, "Cellwise", nullptr, nullptr);
  }
  if (window == nullptr) {
    const char* reason = "could not open a window";
    glfwGetError(&reason);
    throw std::runtime_error(reason);
  }
  glfwMakeContextCurrent(window);
  glfwSwapInterval(1);
  return window;
}

}  // namespace

int main(int argc, char** argv) try {
  const int frames = argc > 1 ? std::stoi(argv[1]) : std::numeric_limits<int>::max();
  animate(open_window(), frames);
  glfwTerminate();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "window: %s\n", error.what());
  return 1;
}
