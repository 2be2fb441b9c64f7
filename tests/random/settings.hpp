#pragma once

// What the environment may set:
//
//   CELLWISE_RANDOM_COUNT   how many seeds each device runs
//   CELLWISE_RANDOM_SEED    the first of them; without it, each device has seeds of its own
//   CELLWISE_RANDOM_SHRINK  how many smaller kernels are tried after a failure
//   CELLWISE_TEST_DEVICES   which devices, such as cpu:sse4,webgpu

#include <cstdint>
#include <cstdlib>
#include <string>

namespace cellwise::testing {

inline std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace cellwise::testing
