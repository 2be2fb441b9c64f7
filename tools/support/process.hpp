#pragma once

#include <string>
#include <vector>

namespace cellwise::tools {

struct Finished {
  /// As a shell gives it: 128 and more for a signal.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program, with no shell in between, and waits for it. Throws if it cannot be started.
Finished run_process(std::vector<std::string> command, const std::string& input = {});

}  // namespace cellwise::tools
