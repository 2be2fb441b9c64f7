// What gles30 gains by keeping four cells in a texel, on a product of two 512 x 512 matrices.

#include <fmt/core.h>

#include <cellwise/cellwise.hpp>
#include <cstdio>
#include <vector>

#include "support/kernel_timing.hpp"

namespace {

namespace cw = cellwise;

constexpr int kSide = 512;

constexpr const char* kMatmul = R"(function matmul(a, b) {
  let sum = 0;
  for (let k = 0; k < b.length; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
  return sum;
})";

/// Small whole numbers, so that every device must give the same product.
std::vector<float> matrix() {
  std::vector<float> values(std::size_t{kSide} * kSide);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 13);
  return values;
}

cw::tools::KernelTiming time_on(const char* name) {
  const cw::Device device = cw::Device::open(name);
  const cw::AnyArray a = device.upload(matrix(), {kSide, kSide});
  const std::vector<cw::Argument> arguments{a, a};
  cw::tools::KernelTiming timing =
      cw::tools::time_kernel(cw::js_kernel(kMatmul), arguments, device);
  fmt::print("{:<16}{:9.2f} ms  {}\n", name, timing.median_ms, device.info().model);
  return timing;
}

}  // namespace

int main() try {
  const cw::tools::KernelTiming packed = time_on("gles30");
  const cw::tools::KernelTiming unpacked = time_on("gles30:unpacked");
  if (packed.result.read() != unpacked.result.read()) {
    std::fputs("the two products differ\n", stderr);
    return 1;
  }
  fmt::print("Four cells a texel are {:.1f} times as fast as one.\n",
             unpacked.median_ms / packed.median_ms);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
