#pragma once

#include <cellwise/argument.hpp>
#include <cellwise/array.hpp>
#include <cmath>
#include <optional>

namespace cellwise::command {

/// The bytes that an image's floats came from, if it had 8 bits a channel.
inline std::optional<std::vector<std::byte>> as_levels(const AnyArray& array) {
  if (array.element().storage != Storage::Float32) return std::nullopt;
  std::vector<std::byte> levels;
  for (const float value : array.map()) {
    const float level = std::round(value * 255);
    if (std::signbit(value) || level > 255 || level / 255 != value) return std::nullopt;
    levels.push_back(static_cast<std::byte>(static_cast<int>(level)));
  }
  return levels;
}

inline bool is_16_bit_image(const Argument& input) {
  // No other VALUE gives vectors of four.
  return input.array() && input.array().element() == element_of<Vec<float, 4>> &&
         !as_levels(input.array());
}

}  // namespace cellwise::command
