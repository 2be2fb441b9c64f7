#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <source_location>
#include <string>

namespace cellwise::testing {

/// Expects `action` to throw an `Expected` whose message holds each of `parts`.
template <typename Expected>
void expect_error(const std::function<void()>& action, std::initializer_list<std::string> parts,
                  std::source_location where = std::source_location::current()) {
  const ::testing::ScopedTrace trace(where.file_name(), static_cast<int>(where.line()), "here");
  try {
    action();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Expected& error) {
    for (const std::string& part : parts) EXPECT_THAT(error.what(), ::testing::HasSubstr(part));
  }
}

}  // namespace cellwise::testing
