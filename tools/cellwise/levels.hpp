#pragma once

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

}  // namespace cellwise::command
