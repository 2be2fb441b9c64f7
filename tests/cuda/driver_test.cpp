// What opening `cuda` says of a driver that is of no use.

#include <gmock/gmock.h>

#include <cstdio>
#include <cstdlib>

#include "cellwise/device.hpp"
#include "support/environment.hpp"

namespace cellwise::testing {
namespace {

/// In a process of its own, since a driver that has been loaded stays.
void expect_refusal(const char* library, const std::string& pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const ScopedVariable chosen("CELLWISE_CUDA_LIBRARY", library);
  const auto open = [] {
    try {
      Device::open("cuda");
    } catch (const DeviceError& error) {
      std::fputs(error.what(), stderr);
      std::exit(Device::open("fastest").name() == "cuda" ? 1 : 0);
    }
  };
  EXPECT_EXIT(open(), ::testing::ExitedWithCode(0), pattern);
}

TEST(CudaDriver, OneThatIsMissingIsNamedWithTheRemedy) {
  expect_refusal("no-such-driver.so", "no-such-driver.so.*install NVIDIA's driver");
}

TEST(CudaDriver, AnOldOneIsNamedWithTheRemedy) {
  expect_refusal(CELLWISE_OLD_DRIVER, "CUDA 11.4, which is too old.*version 525 or later");
}

}  // namespace
}  // namespace cellwise::testing
