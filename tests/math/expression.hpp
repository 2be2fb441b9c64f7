#pragma once

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "cellwise/js_kernel.hpp"
#include "support/devices.hpp"

namespace cellwise::testing {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

struct Operands {
  std::vector<float> x;
  std::vector<float> y;

  void add(float first, float second = 0) {
    x.push_back(first);
    y.push_back(second);
  }
};

/// A JavaScript expression in `x` and `y`, whose values no compiler can see.
inline std::vector<float> evaluate(const Device& device, const std::string& expression,
                                   const Operands& operands, MathMode math) {
  const std::string source = fmt::format(
      "function f(xs, ys) {{ const x = xs[this.thread.x], y = ys[this.thread.x]; return {}; }}",
      expression);
  return js_kernel(source, {.math = math})(device.upload(operands.x), device.upload(operands.y))
      .read();
}

inline bool is_same(float a, float b) {
  return std::isnan(a) ? std::isnan(b)
                       : std::bit_cast<std::int32_t>(a) == std::bit_cast<std::int32_t>(b);
}

inline std::string name_of(MathMode math) {
  return math == MathMode::Default  ? "by default"
         : math == MathMode::Strict ? "under strict"
                                    : "under fast";
}

}  // namespace cellwise::testing

/// For formulas that differ with the width of the CPU's vectors and with fused multiply-add.
#define CELLWISE_ON_EVERY_MACHINE(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(                                                               \
      , Suite, ::testing::ValuesIn(::cellwise::testing::device_names_with_narrow_cpus()), \
      ::cellwise::testing::device_label)
