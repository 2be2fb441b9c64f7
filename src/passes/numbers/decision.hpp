#pragma once

#include <cstdint>

namespace cellwise::passes::numbers {

/// How a Number is held. Its *bits* are the Int that `| 0` gives, and its *real* is a Float.
enum class Representation : std::uint8_t {
  Float,  ///< The real alone.
  Int,    ///< The bits alone.
  Uint,   ///< The bits alone, read as unsigned.
  Wide,   ///< Both. It is whole but may not fit, so the real rounds and the bits wrap.
  Mixed,  ///< Both. It is a large whole number at some times, and any float at others.
};

/// How an operation treats its operands.
enum class Method : std::uint8_t {
  Real,
  Natural,  ///< As Ints, none of them negative.
  Signed,
  Unsigned,
  Dual,       ///< As Ints if they turn out to be, and otherwise as reals.
  Reduced,    ///< The remainder of a Wide number whose real is off by less than 2^30.
  Masked,     ///< The remainder by a power of two.
  Corrected,  ///< A sum of large numbers that may be small, whose real is mended from its bits.
  Checked,    ///< A counter's step, with a Fault on overflow.
};

struct Decision {
  Representation form = Representation::Float;
  Method method = Method::Real;

  std::uint8_t pack() const { return static_cast<int>(form) << 4 | static_cast<int>(method); }
  static Decision unpack(std::uint8_t byte) {
    return {Representation(byte >> 4), Method(byte & 15)};
  }
};

/// Up to here, the real of a Wide number is taken to be off by less than 2^30.
inline constexpr double kLargestReducible = 0x1p50;

}  // namespace cellwise::passes::numbers
