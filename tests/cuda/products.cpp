#include "cuda/products.hpp"

#include <random>

#include "cellwise/algorithms.hpp"

namespace cellwise::testing {

language::Call ProductCase::call(const Device& device, Storage half,
                                 const std::string& schedule) const {
  std::mt19937 random(1);
  std::vector<Argument> arguments;
  for (const Shape& shape : arrays) {
    std::vector<float> numbers(shape.count());
    for (float& number : numbers) number = static_cast<float>(random() % 17) / 8 - 1;
    arguments.emplace_back(cast(device.upload(numbers, shape), is_half ? half : Storage::Float32));
  }
  const std::string text = std::string("function f(a, b") + (arrays.size() > 2 ? ", c" : "") +
                           ") { const { x, y, z } = this.thread; let sum = 0; " + body + " }";
  return {js_kernel({.text = text}, {.math = math, .schedule = schedule}).on(device).over(grid),
          arguments};
}

const std::vector<ProductCase>& product_cases() {
  static const std::string plain =
      "for (let k = 0; k < b.length; k++) sum += a[y][k] * b[k][x]; return sum;";
  static const std::string score =
      "let score = 0; for (let k = 0; k < a[0].length; k++) score += a[y][k] * b[j][k];";
  const auto attention = [](const std::string& bound, const std::string& top) {
    return "let total = 0; for (let j = 0; " + bound + "; j++) { " + score +
           "const weight = Math.exp(score / 8 - " + top +
           "); total += weight; sum += weight * c[j][x]; } return sum / total;";
  };
  static const std::vector<ProductCase> cases{
      {"whole_tiles", plain, {128, 256}, {{128, 384}, {384, 256}}},
      {"whole_chunks", plain, {136, 72}, {{136, 200}, {200, 72}}},
      {"odd_sizes", plain, {67, 259}, {{67, 77}, {77, 259}}},
      {"short_arrays", plain, {72, 80}, {{40, 24}, {64, 48}}},
      {"both_transposed",
       "for (let k = 0; k < a.length; k++) sum += b[x][k] * a[k][y]; return sum;",
       {136, 264},
       {{144, 136}, {264, 144}}},
      {"batched_with_epilogue",
       "sum = c[x]; for (let k = 0; k < 96; k++) sum += a[z][y][k] * b[z][k][x];"
       "return Math.max(sum, 0) + y;",
       {3, 70, 88},
       {{3, 70, 96}, {3, 96, 88}, {88}}},
      {"two_sums",
       "let gate = 0; for (let k = 0; k < 160; k++) { sum += a[y][k] * b[k][x];"
       "gate += a[y][k] * c[x][k]; } return gate > 0 ? sum : gate;",
       {80, 136},
       {{80, 160}, {160, 136}, {136, 160}}},
      {"two_loops",
       "for (let k = 0; k < 160; k++) sum += a[y][k] * b[k][x];"
       "for (let k = 0; k < 72; k++) sum += c[k][y] * b[k][x]; return sum;",
       {80, 136},
       {{80, 160}, {160, 136}, {72, 80}}},
      {"computed_factor",
       "for (let k = 0; k < 96; k++) sum += (a[y][k] + 1 / 1024) * b[k][x]; return sum;",
       {64, 72},
       {{64, 96}, {96, 72}}},
      {"triangular",
       "for (let k = 0; k <= y; k++) sum += a[y][k] * b[k][x]; return sum;",
       {264, 64},
       {{264, 264}, {264, 64}}},
      {"convolution",
       "for (let k = 0; k < a.length; k++) for (let j = 0; j < 3; j++) for (let i = 0; i < 3; i++)"
       "sum += a[k][y + j - 1][x + i - 1] * b[z][k][j][i]; return sum;",
       {72, 5, 70},
       {{16, 5, 70}, {72, 16, 3, 3}}},
      {"rows_of_several_images",
       "for (let k = 0; k < 40; k++) sum += a[Math.floor(y / 64)][k][x] * b[y % 64][k]; return "
       "sum;",
       {192, 72},
       {{3, 40, 72}, {64, 40}}},
      {"fast_float32", plain, {136, 72}, {{136, 200}, {200, 72}}, 0, MathMode::Fast, false},
      {"attention",
       attention("j < b.length", "0"),
       {128, 64},
       {{128, 64}, {320, 64}, {320, 64}},
       1e-4},
      {"odd_attention",
       attention("j < b.length", "0"),
       {70, 75},
       {{70, 80}, {99, 80}, {99, 75}},
       1e-4},
      {"causal_attention",
       attention("j <= y", "0"),
       {200, 32},
       {{200, 32}, {200, 32}, {200, 32}},
       1e-4},
      {"stable_attention",
       "let top = -Infinity; for (let j = 0; j < b.length; j++) { " + score +
           "top = Math.max(top, score / 8); }" + attention("j < b.length", "top"),
       {72, 128},
       {{72, 128}, {136, 128}, {136, 128}},
       1e-4},
  };
  return cases;
}

}  // namespace cellwise::testing
