#pragma once

// Between arrays of numbers and pixels of 8 bits a channel. Both ways are kernels, so the data
// stays on its device. Row 0 is the top.

#include <cstdint>

#include "cellwise/array.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

using Pixel = Vec<std::uint8_t, 4>;

enum class PixelFormat : std::uint8_t { Rgba8, Bgra8 };

struct DrawOptions {
  PixelFormat format = PixelFormat::Rgba8;
  /// From 0 to 1, for an image that has no fourth channel.
  float alpha = 1;
  /// Multiplies the colours by alpha.
  bool premultiplied = false;
  /// Saturates values that are out of range and draws NaN as 0. Without it they are a KernelFault.
  bool clamp = false;
};

/// Takes [h, w] or [h, w, 1|3|4] numbers, or [h, w] vectors of 3 or 4: floats from 0 to 1, or
/// integers from 0 to 255. One channel is grey. Gives [h, w] pixels.
Array<Pixel> draw(const AnyArray& image, const DrawOptions& options = {});

struct FromPixelsOptions {
  PixelFormat format = PixelFormat::Rgba8;
  /// How many of red, green, blue and alpha to keep.
  int channels = 3;
  /// The colours have been multiplied by alpha, which is to be undone.
  bool premultiplied = false;
  /// Int32 from 0 to 255, or Float32 from 0 to 1.
  Storage storage = Storage::Int32;
};

/// Takes [h, w] pixels or [h, w, 4] bytes, and gives [h, w, channels] numbers.
AnyArray from_pixels(const AnyArray& pixels, const FromPixelsOptions& options = {});

}  // namespace cellwise
#pragma GCC visibility pop
