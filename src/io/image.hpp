#pragma once

// Between arrays and the samples that image files hold.

#include "io/formats.hpp"

namespace cellwise::io {

/// Refuses an absurd size before any memory is spent on it.
void check_image_size(std::int64_t width, std::int64_t height);

/// Floats from 0 to 1 out of 8- or 16-bit RGBA samples, turned as the EXIF orientation says.
template <typename Sample>
HostArray image_from(const Sample* rgba, std::int64_t width, std::int64_t height, int orientation);

/// What a format can hold.
struct PixelLayout {
  /// Without one it is 16 where that holds every value and 8 would not.
  std::optional<int> depth;
  bool has_alpha = true;
};

Pixels pixels_from(const AnyArray& array, const PixelLayout& layout, const Warn& warn);

}  // namespace cellwise::io
