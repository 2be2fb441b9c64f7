#include "io/formats.hpp"

namespace cellwise::io {

int exif_orientation(std::span<const std::uint8_t> tiff) {
  constexpr std::size_t kOrientationTag = 0x0112;
  constexpr std::size_t kEntryBytes = 12;

  const bool big_endian = !tiff.empty() && tiff[0] == 'M';

  // Editors often leave broken offsets here, and the pixels are none the worse: those read as zero.
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i) {
      value = value << 8 | tiff[at + (big_endian ? i : bytes - 1 - i)];
    }
    return value;
  };

  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::size_t orientation = number(entry + 8, 2);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace cellwise::io
