#pragma once

// The layout of what the disk cache holds. It is no file format: only the build that wrote an
// entry ever reads it, and only after its checksum has matched.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::runtime {

struct CacheEntry {
  /// Kept so that a hit skips the passes, and a rejected binary can be compiled again.
  ir::Function program;
  std::vector<std::byte> binary;
  std::string schedule;
  bool tuned = false;
};

std::vector<std::byte> encode(const CacheEntry& entry);
CacheEntry decode(std::span<const std::byte> bytes);

}  // namespace cellwise::runtime
