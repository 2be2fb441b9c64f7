#pragma once

// What gl.hpp and webgpu.hpp share.

#include <cstdint>

#include "cellwise/array.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

/// How many work groups a hand-written shader runs along each axis.
struct Groups {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
};

namespace detail {

/// An array that a hand-written shader either reads or may write.
struct ArrayUse {
  AnyArray read{};
  AnyArray* written = nullptr;
};

}  // namespace detail
}  // namespace cellwise
#pragma GCC visibility pop
