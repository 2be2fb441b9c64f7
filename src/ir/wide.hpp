#pragma once

// A JavaScript number is a double, and a whole one such as a timestamp may have more bits than an
// Int or a Float. It enters a kernel as three floats, which SumToNumber joins.

#include <array>
#include <cmath>
#include <limits>

namespace cellwise::ir {

inline constexpr int kWideParts = 3;

/// Whether a number is an integer in the range where floats cannot hold every integer.
inline bool is_wide(double number) {
  const double size = std::abs(number);
  return size > 0x1p24 && size <= std::numeric_limits<float>::max() && number == std::trunc(number);
}

/// The nearest float, then the nearest to what is left, and so on. They add up to the number.
inline std::array<float, kWideParts> split_double(double number) {
  std::array<float, kWideParts> parts{};
  for (float& part : parts) {
    part = static_cast<float>(number);
    number = std::isfinite(part) ? number - part : 0;
  }
  return parts;
}

}  // namespace cellwise::ir
