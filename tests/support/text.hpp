#pragma once

#include <fmt/core.h>

#include <string>

namespace cellwise::testing {

/// Copies of `pattern`, in which `{0}` counts from 0 and `{1}` from 1.
inline std::string repeat(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, i + 1);
  return text;
}

}  // namespace cellwise::testing
