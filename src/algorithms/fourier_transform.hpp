#pragma once

// The discrete Fourier transform along one axis, of any length.

#include <cstdint>

#include "cellwise/array.hpp"

namespace cellwise::algorithms {

/// Bluestein's algorithm needs roots of unity of up to four times this order.
constexpr std::int64_t kLongestTransform = 1 << 26;

enum class Sense : std::uint8_t { Forward, Inverse };

/// How an array is seen while its middle axis is transformed.
struct Batch {
  int outer = 1;
  int length = 1;
  int inner = 1;
};

/// Leaves the transformed axis outermost.
AnyArray fourier_transform(const AnyArray& array, Batch batch, Sense sense);

}  // namespace cellwise::algorithms
