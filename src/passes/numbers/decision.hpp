#pragma once

#include <cstdint>

namespace cellwise::passes::numbers {

/// How a Number is represented at run time. It has up to two parts: its *bits*, the Int that `| 0`
/// would give, and its *real*, a Float that approximates it.
enum class Representation : std::uint8_t {
  Float,  ///< The real alone.
  Int,    ///< The bits alone.
  Uint,   ///< The bits alone, read as unsigned.
  Wide,   ///< Both. It is an integer that may exceed 32 bits: the real rounds, and the bits wrap.
  Mixed,  ///< Both. Only at run time is it known to be a large integer or an arbitrary float.
};

/// Which instruction sequence implements an operation on Numbers.
enum class Method : std::uint8_t {
  Float,
  NonNegative,  ///< On Ints that are known not to be negative.
  Signed,
  Unsigned,
  IntOrFloat,           ///< On Ints if a run-time test allows, and otherwise on floats.
  WideRemainder,        ///< `%` of a Wide number whose real is off by less than 2^30.
  PowerOfTwoRemainder,  ///< `%` by a power of two, as a mask.
  CancellingSum,    ///< A sum that may cancel, as `now - start` does. Its bits correct its real.
  OverflowChecked,  ///< A counter's increment, with a Fault on overflow.
};

struct Decision {
  Representation representation = Representation::Float;
  Method method = Method::Float;

  std::uint8_t pack() const {
    return static_cast<int>(representation) << 4 | static_cast<int>(method);
  }
  static Decision unpack(std::uint8_t byte) {
    return {Representation(byte >> 4), Method(byte & 15)};
  }
};

/// Below this magnitude, the real of a Wide number is assumed to be off by less than 2^30.
inline constexpr double kLargestReducible = 0x1p50;

}  // namespace cellwise::passes::numbers
