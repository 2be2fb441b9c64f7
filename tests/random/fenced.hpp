#pragma once

#include <cstddef>
#include <span>

namespace cellwise::testing {

/// A copy of some bytes beside pages that cannot be read, so that a stray load crashes even if its
/// result is never used.
class Fenced {
 public:
  enum class Side : bool { Before, After };

  /// The bytes touch the fence on that side.
  Fenced(std::span<const std::byte> contents, Side side);
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced();

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace cellwise::testing
