// From an array's numbers to the samples of an image file, with a warning for what is lost.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "io/image.hpp"

namespace cellwise::io {
namespace {

constexpr int kWhite8 = 255;
constexpr int kWhite16 = 65535;

/// Whether a sample from 0 to `white` gives the value back. A float may be off by a few roundings,
/// as `1 - x` of a sample is, and one that is clamped is so at any depth.
bool is_level(float value, int white) {
  constexpr double kSlack = 2 * std::numeric_limits<float>::epsilon();
  const double scaled = value > 0 ? std::min<double>(value, 1) * white : 0;
  return std::abs(scaled - std::round(scaled)) <= kSlack * white;
}

bool is_level(std::integral auto value, int white) {
  return std::cmp_greater_equal(value, 0) && std::cmp_less_equal(value, white);
}

template <typename Number>
bool needs_16_bits(const Mapped<Number>& numbers) {
  const auto all_are_levels = [&](int white) {
    return std::ranges::all_of(numbers, [&](Number value) { return is_level(value, white); });
  };
  return !all_are_levels(kWhite8) && all_are_levels(kWhite16);
}

/// Rounds numbers from 0 to `full` to samples from 0 to `white`, and notes those that lie outside.
template <typename Number>
class Quantizer {
 public:
  Quantizer(int full, int white) : full_(full), white_(white) {}

  int sample_of(Number value) {
    const float scaled = static_cast<float>(value) * step_;
    if (scaled > -0.5F && scaled < static_cast<float>(white_) + 0.5F) {
      return static_cast<int>(std::lround(scaled));
    }
    if (clamped_++ == 0) first_clamped_ = value;
    return scaled > 0 ? white_ : 0;
  }

  void warn_of_clamping(const Warn& warn) const {
    if (clamped_ == 0) return;
    warn(fmt::format("values outside 0 to {} are clamped, such as {} ({} in all); {}", full_,
                     +first_clamped_, clamped_,
                     std::integral<Number> ? "a .npy file keeps them"
                                           : "scale them, or write integers or a .npy file"));
  }

 private:
  int full_;
  int white_;
  float step_ = static_cast<float>(white_) / static_cast<float>(full_);
  std::size_t clamped_ = 0;
  Number first_clamped_{};
};

/// `pixels` comes with the array's size and channels.
template <typename Number>
Pixels quantize(const AnyArray& array, Pixels pixels, const PixelLayout& layout, const Warn& warn) {
  const Mapped<Number> numbers = array.map<Number>();
  pixels.depth = layout.depth ? *layout.depth : needs_16_bits(numbers) ? 16 : 8;
  const int white = pixels.depth == 16 ? kWhite16 : kWhite8;
  // In any other type, a value above 255 may as well be an 8-bit picture's overshoot.
  const bool is_scaled =
      std::same_as<Number, std::uint16_t> && pixels.depth == 8 && needs_16_bits(numbers);
  const int full = !std::integral<Number> ? 1 : is_scaled ? kWhite16 : white;

  const int stride = pixels.channels;
  const bool drops_alpha = !layout.has_alpha && stride % 2 == 0;
  if (drops_alpha) --pixels.channels;
  pixels.bytes.reserve(numbers.size() * pixels.depth / 8);
  Quantizer<Number> quantizer(full, white);
  bool loses_alpha = false;
  for (const Number* pixel = numbers.begin(); pixel != numbers.end(); pixel += stride) {
    for (const Number value : std::span(pixel, pixels.channels)) {
      const int sample = quantizer.sample_of(value);
      if (pixels.depth == 16) pixels.bytes.push_back(static_cast<std::uint8_t>(sample >> 8));
      pixels.bytes.push_back(static_cast<std::uint8_t>(sample));
    }
    if (drops_alpha && quantizer.sample_of(pixel[stride - 1]) != white) loses_alpha = true;
  }

  quantizer.warn_of_clamping(warn);
  if (is_scaled) warn("values up to 65535 are scaled to 8 bits; a 16-bit PNG file keeps them");
  if (loses_alpha) warn("alpha is dropped, though it is not opaque; a PNG file keeps it");
  return pixels;
}

}  // namespace

Pixels pixels_from(const AnyArray& array, const PixelLayout& layout, const Warn& warn) {
  const Shape& shape = array.shape();
  const std::int64_t channels = array.element().components * (shape.rank() == 3 ? shape[2] : 1);
  if (shape.rank() < 2 || shape.rank() > 3 || channels < 1 || channels > 4) {
    throw FileProblem(fmt::format(
        "an image needs [height, width] pixels of 1 to 4 channels, but the shape is {}; use .npy",
        to_string(shape)));
  }
  const Pixels size{static_cast<int>(shape[1]), static_cast<int>(shape[0]),
                    static_cast<int>(channels)};
  return with_number_type(array.element().storage, [&]<typename Number>(Number) {
    return quantize<Number>(array, size, layout, warn);
  });
}

}  // namespace cellwise::io
