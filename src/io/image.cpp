#include "io/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace cellwise::io {
namespace {

/// 2 GiB of floats.
constexpr std::int64_t kMaxPixels = 1 << 27;

std::uint8_t sample_of(float value) {
  return value > 0 ? static_cast<std::uint8_t>(std::lround(std::min(value, 1.0F) * 255)) : 0;
}

std::uint8_t sample_of(std::integral auto value) {
  return static_cast<std::uint8_t>(std::clamp<std::int64_t>(value, 0, 255));
}

template <typename Number>
std::vector<std::uint8_t> samples_of(const AnyArray& array) {
  const Mapped<Number> numbers = array.map<Number>();
  std::vector<std::uint8_t> samples(numbers.size());
  std::ranges::transform(numbers, samples.begin(), [](Number value) { return sample_of(value); });
  return samples;
}

std::vector<std::uint8_t> samples_of(const AnyArray& array) {
  switch (array.element().storage) {
    case Storage::Float32: return samples_of<float>(array);
    case Storage::Int32: return samples_of<std::int32_t>(array);
    case Storage::Uint32: return samples_of<std::uint32_t>(array);
    case Storage::Int16: return samples_of<std::int16_t>(array);
    case Storage::Uint16: return samples_of<std::uint16_t>(array);
    case Storage::Int8: return samples_of<std::int8_t>(array);
    case Storage::Uint8: return samples_of<std::uint8_t>(array);
  }
  return {};
}

}  // namespace

void check_image_size(std::int64_t width, std::int64_t height) {
  if (width * height > kMaxPixels) {
    throw FileProblem(
        fmt::format("an image of {} x {} pixels is too large (the limit is {} in all)", width,
                    height, kMaxPixels));
  }
}

template <typename Sample>
HostArray image_from(const Sample* rgba, std::int64_t width, std::int64_t height, int orientation) {
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 ||  //
                           orientation == 7;
  const bool transposed = orientation >= 5;

  HostArray image{transposed ? Shape(width, height) : Shape(height, width), {Storage::Float32, 4}};
  image.bytes.resize(image.shape.count() * size_of(image.element));
  for (std::int64_t stored_y = 0; stored_y < height; ++stored_y) {
    for (std::int64_t stored_x = 0; stored_x < width; ++stored_x) {
      const std::int64_t x = from_right ? width - 1 - stored_x : stored_x;
      const std::int64_t y = from_bottom ? height - 1 - stored_y : stored_y;
      float pixel[4];
      for (float& channel : pixel) {
        channel = static_cast<float>(*rgba++) / std::numeric_limits<Sample>::max();
      }
      const std::int64_t at = transposed ? x * height + y : y * width + x;
      std::memcpy(&image.bytes[at * sizeof pixel], pixel, sizeof pixel);
    }
  }
  return image;
}

template HostArray image_from(const std::uint8_t*, std::int64_t, std::int64_t, int);
template HostArray image_from(const std::uint16_t*, std::int64_t, std::int64_t, int);

Pixels pixels_from(const AnyArray& array) {
  const Shape& shape = array.shape();
  const std::int64_t channels = array.element().components * (shape.rank() == 3 ? shape[2] : 1);
  if (shape.rank() < 2 || shape.rank() > 3 || channels > 4) {
    throw FileProblem(fmt::format(
        "an image needs [height, width] pixels of 1 to 4 channels, but the shape is {}; use .npy",
        to_string(shape)));
  }
  return {static_cast<int>(shape[1]), static_cast<int>(shape[0]), static_cast<int>(channels),
          samples_of(array)};
}

}  // namespace cellwise::io
