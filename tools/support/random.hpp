#pragma once

// Random arguments that depend only on a seed, a name and the position, so that another process
// can make the same ones.

#include <cstdint>
#include <string_view>
#include <vector>

namespace cellwise::tools {

/// MurmurHash3's finaliser.
constexpr std::uint32_t scramble(std::uint32_t bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

constexpr std::uint32_t random_key(std::string_view name, std::uint64_t seed) {
  std::uint32_t key = scramble(static_cast<std::uint32_t>(seed) ^
                               scramble(static_cast<std::uint32_t>(seed >> 32) + 1));
  for (const char letter : name) key = scramble(key + static_cast<unsigned char>(letter));
  return key;
}

constexpr std::uint32_t random_bits(std::uint32_t key, std::size_t index) {
  return scramble(scramble(static_cast<std::uint32_t>(index)) ^ key);
}

/// Uniform in [0, 1).
inline std::vector<float> random_floats(std::uint32_t key, std::size_t count) {
  std::vector<float> values(count);
  float* value = values.data();
  for (std::size_t i = 0; i < count; ++i) {
    value[i] = static_cast<float>(random_bits(key, i) >> 8) * 0x1p-24F;
  }
  return values;
}

}  // namespace cellwise::tools
