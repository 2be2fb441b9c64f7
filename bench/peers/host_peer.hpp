#pragma once

// What the peers on the CPU share. Each is a program of its own, so that its compiler flags and its
// idle threads cannot touch another's times. ../peers.hpp describes what it reads and prints.

#include <span>
#include <string>
#include <vector>

namespace cellwise::bench {

/// A static array of floats, with any number of axes.
struct StaticArray : std::span<float> {
  template <typename Row, std::size_t kRows>
  StaticArray(Row (&array)[kRows])
      : std::span<float>(reinterpret_cast<float*>(array), sizeof array / sizeof(float)) {}
};

struct HostKernel {
  std::string workload;
  void (*run)();
  std::vector<StaticArray> arguments;
  StaticArray out;
};

/// Answers the request on standard input, and returns the exit status.
int serve(const std::string& peer, const std::string& detail,
          const std::vector<HostKernel>& kernels);

}  // namespace cellwise::bench
