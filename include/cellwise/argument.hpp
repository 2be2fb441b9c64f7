#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "cellwise/array.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

/// What a kernel is called with: an array, a number, a boolean, or a vector of 2 to 4 numbers.
/// A number counts by its value and not its C++ type, so `2.0` serves for a `cw::Int`.
class Argument {
 public:
  enum class Kind : std::uint8_t { Array, Numbers, Boolean };

  /// Without a `boundary`, the kernel's own rule holds, which is Zero unless it names another.
  Argument(AnyArray array, std::optional<Boundary> boundary = {})
      : array_(std::move(array)), boundary_(boundary) {}

  template <typename T>
    requires std::is_arithmetic_v<T>
  Argument(T number)
      : kind_(std::same_as<T, bool> ? Kind::Boolean : Kind::Numbers),
        numbers_{static_cast<double>(number)},
        count_(1) {}

  template <typename Vector>
    requires(detail::Components<Vector>::kCount > 1)
  Argument(const Vector& vector) : kind_(Kind::Numbers) {
    for (; count_ < detail::Components<Vector>::kCount; ++count_) numbers_[count_] = vector[count_];
  }

  /// One number, or a vector whose length is known only at run time.
  explicit Argument(std::span<const double> numbers);

  Kind kind() const { return kind_; }
  const AnyArray& array() const { return array_; }
  std::optional<Boundary> boundary() const { return boundary_; }
  std::span<const double> numbers() const { return {numbers_.data(), count_}; }

 private:
  Kind kind_ = Kind::Array;
  AnyArray array_;
  std::optional<Boundary> boundary_;
  std::array<double, 4> numbers_{};
  std::uint8_t count_ = 0;
};

/// Reads outside the array give the nearest element.
inline Argument clamped(AnyArray array) { return {std::move(array), Boundary::Clamp}; }

/// Reads outside the array come from its opposite edge.
inline Argument wrapped(AnyArray array) { return {std::move(array), Boundary::Wrap}; }

}  // namespace cellwise
#pragma GCC visibility pop
