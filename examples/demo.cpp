// Outlines a picture with a C++ lambda, multiplies two matrices with a JavaScript kernel, and
// checks both against plain loops. Usage: demo IMAGE OUTPUT.png

#include <algorithm>
#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>

namespace cw = cellwise;

namespace {

using Rgba = cw::Vec<float, 4>;

constexpr float kInk = 12;

/// Darkens a pixel by how steeply the colours change around it (Sobel's filter).
cw::Float4 outline(const cw::Cell& cell, cw::In<Rgba, 2, cw::Boundary::Clamp> image) {
  cw::Float4 across;
  cw::Float4 down;
  for (int i = -1; i <= 1; ++i) {
    const int weight = i == 0 ? 2 : 1;
    across += weight * (image(cell.y + i, cell.x + 1) - image(cell.y + i, cell.x - 1));
    down += weight * (image(cell.y + 1, cell.x + i) - image(cell.y - 1, cell.x + i));
  }
  const cw::Float4 pixel = image(cell.y, cell.x);
  cw::Float4 result = pixel / (1 + kInk * (cw::dot(across, across) + cw::dot(down, down)));
  result.w = pixel.w;
  return result;
}

constexpr const char* kMatmul = R"(
  function matmul(a, b) {
    let sum = 0;
    for (let i = 0; i < b.length; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
  })";

std::vector<float> plain_outline(const std::vector<Rgba>& image, int width, int height) {
  std::vector<float> result;
  for (int at = 0; at < width * height; ++at) {
    float steepness = 0;
    for (int channel = 0; channel < 4; ++channel) {
      const auto near = [&](int dy, int dx) {
        const int y = std::clamp(at / width + dy, 0, height - 1);
        return image[y * width + std::clamp(at % width + dx, 0, width - 1)][channel];
      };
      const float falling = near(1, 1) - near(-1, -1);
      const float rising = near(-1, 1) - near(1, -1);
      const float across = falling + rising + 2 * (near(0, 1) - near(0, -1));
      const float down = falling - rising + 2 * (near(1, 0) - near(-1, 0));
      steepness += across * across + down * down;
    }
    const float shade = 1 / (1 + kInk * steepness);
    const auto [red, green, blue, alpha] = image[at];
    result.insert(result.end(), {red * shade, green * shade, blue * shade, alpha});
  }
  return result;
}

std::vector<float> plain_matmul(const std::vector<float>& a, const std::vector<float>& b, int n) {
  std::vector<float> product(a.size());
  for (int y = 0; y < n; ++y) {
    for (int i = 0; i < n; ++i) {
      for (int x = 0; x < n; ++x) product[y * n + x] += a[y * n + i] * b[i * n + x];
    }
  }
  return product;
}

/// Times a call, which compiles the first time, and compares its result with the expected one.
cw::AnyArray show(const char* title, const cw::Device& device,
                  const std::function<cw::AnyArray()>& call, const std::vector<float>& expected) {
  cw::AnyArray result;
  std::array<double, 10> milliseconds{};
  for (double& time : milliseconds) {
    const auto start = std::chrono::steady_clock::now();
    result = call();
    device.finish();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() * 1000;
  }
  const auto close = [](float a, float b) { return std::abs(a - b) <= 1e-4F * (1 + std::abs(b)); };
  if (!std::ranges::equal(result.read(), expected, close)) {
    throw std::runtime_error(std::string(title) + " differs from plain loops");
  }
  std::printf("%s over %s: %.2f ms (the first call took %.0f ms); agrees with plain loops\n", title,
              cw::to_string(result.shape()).c_str(), std::ranges::min(milliseconds),
              milliseconds[0]);
  return result;
}

void filter_image(const cw::Device& device, const char* input, const char* output) {
  const cw::AnyArray loaded = cw::io::load(device, input);
  if (loaded.element() != cw::element_of<Rgba>) {
    throw std::runtime_error(std::string(input) + " is not a picture");
  }
  const cw::Array<Rgba> image = loaded;
  const auto kernel = cw::kernel(outline);
  const std::vector<float> expected = plain_outline(
      image.read(), static_cast<int>(image.shape()[1]), static_cast<int>(image.shape()[0]));
  cw::io::save(output, show("Outline filter", device, [&] { return kernel(image); }, expected));
  std::printf("Wrote %s\n", output);
}

void multiply_matrices(const cw::Device& device) {
  const int n = device.name() == "reference" ? 64 : 1024;
  std::minstd_rand random(1);
  std::vector<float> a(n * n);
  std::vector<float> b(n * n);
  for (std::vector<float>* matrix : {&a, &b}) {
    std::ranges::generate(*matrix, [&] { return std::generate_canonical<float, 24>(random); });
  }
  const cw::Array<float> left = device.upload(a, {n, n});
  const cw::Array<float> right = device.upload(b, {n, n});
  const cw::JsKernel kernel = cw::js_kernel(kMatmul);
  show("Matrix product", device, [&] { return kernel(left, right); }, plain_matmul(a, b, n));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give an image to read and a PNG file to write");
  const cw::Device device = cw::Device::open();
  std::printf("Device: %s (%s)\n", device.name().c_str(), device.info().model.c_str());
  filter_image(device, argv[1], argv[2]);
  multiply_matrices(device);
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
