#pragma once

// For the child of a death test, whose limits and signals touch no other test.

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>

namespace cellwise::testing {

inline void cap(int resource, rlim_t most) {
  const rlimit limit{most, most};
  if (setrlimit(resource, &limit) != 0) std::abort();
}

/// Beyond the address space that the process has already.
inline void cap_memory(rlim_t more_bytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  cap(RLIMIT_AS, pages * getpagesize() + more_bytes);
}

/// Ends the process with status 1 and the message if `work` throws an `Expected`, and else with 0.
template <typename Expected>
[[noreturn]] void exit_by(const std::function<void()>& work) {
  try {
    work();
  } catch (const Expected& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(1);
  }
  std::_Exit(0);
}

}  // namespace cellwise::testing
