#pragma once

// What the peers on the CPU share. Each is a program of its own, so that its compiler flags and its
// idle threads cannot touch another's times. ../peers.hpp describes what it reads and prints.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cellwise::bench {

/// Numbers of four bytes.
struct HostArray : std::span<float> {
  using std::span<float>::span;

  /// Of a static array with any number of axes.
  template <typename Row, std::size_t kRows>
  HostArray(Row (&array)[kRows])
      : std::span<float>(reinterpret_cast<float*>(array), sizeof array / sizeof(float)) {}
};

struct HostKernel {
  std::string name;
  std::function<void()> run;
  std::vector<HostArray> arguments;
  HostArray out;
};

struct HostJob {
  std::string name;
  std::string plain;
  /// Of the numbers in each argument, and last of those in the output.
  std::vector<std::size_t> counts;
};

/// Gives nothing for a case that the peer does not know.
using HostKernels = std::function<std::optional<HostKernel>(const HostJob&)>;

/// These answer the jobs in the file, and return the exit status.
int serve(const std::string& file, const std::string& detail, const HostKernels& kernel_for);
int serve(const std::string& file, const std::string& detail,
          const std::vector<HostKernel>& kernels);

}  // namespace cellwise::bench
