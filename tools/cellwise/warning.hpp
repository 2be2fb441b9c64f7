#pragma once

#include <fmt/core.h>

#include <string>

namespace cellwise::command {

inline void warn(const std::string& warning) {
  fmt::print(stderr, "cellwise: warning: {}\n", warning);
}

}  // namespace cellwise::command
