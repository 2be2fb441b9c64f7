// What a device does to the rest of its process, and to that process's children.

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cellwise/cellwise.hpp>
#include <cstdlib>
#include <functional>
#include <thread>

#include "support/devices.hpp"

namespace cellwise::testing {
namespace {

class Processes : public DeviceTest {
 protected:
  /// Each test starts in a process of its own, which has opened no device.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  /// Whether a forked child finds `holds` true, and then gets through `exit`.
  static bool in_child(const std::function<bool()>& holds) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);  // Ends a child that hangs.
      std::exit(holds() ? 0 : 1);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  static bool is_refused(const std::function<void()>& work) try {
    work();
    return false;
  } catch (const DeviceError& error) {
    return std::string_view(error.what()).find("forked") != std::string_view::npos;
  }

  static AnyArray ramp(const Device& device) {
    return js_kernel("function f() { return this.thread.x; }").on(device).over(1 << 18)();
  }
};
CELLWISE_ON_EVERY_DEVICE(Processes);

TEST_P(Processes, AForkedChildWorksOrIsRefusedAndEnds) {
  const auto fork_while_busy = [] {
    static AnyArray kept = ramp(device());
    const auto works = [] { return ramp(device()).read()[77] == 77 && kept.read()[5] == 5; };
    std::optional<Pending<float>> pending = ramp(device()).read_async();
    const auto is_refused_throughout = [&] {
      const bool refused =
          is_refused([] { ramp(device()); }) && is_refused([] { kept.read(); }) &&
          is_refused([] { device().finish(); }) && is_refused([] {
            Device::open(GetParam().starts_with("gles") ? "gles30:half" : GetParam() + ":0");
          });
      pending.reset();
      return refused && ramp(Device::open("reference")).read()[77] == 77;
    };
    const bool is_host = GetParam().starts_with("cpu") || GetParam() == "reference";
    const bool right = in_child([] { return true; }) &&
                       (is_host ? in_child(works) : in_child(is_refused_throughout));
    std::exit(right && works() ? 0 : 1);
  };
  EXPECT_EXIT(fork_while_busy(), ::testing::ExitedWithCode(0), "^$");
}

TEST_P(Processes, AChildThatWasForkedFirstHasEveryDevice) {
  const auto works = [] { return ramp(device()).read()[77] == 77; };
  EXPECT_EXIT(std::exit(in_child(works) ? 0 : 1), ::testing::ExitedWithCode(0), "^$");
}

TEST_P(Processes, OpeningLeavesTheEnvironmentAloneAndPrintsNothing) {
  const auto open_and_watch = [] {
    unsetenv("XDG_RUNTIME_DIR");
    char** const before = environ;
    std::atomic<bool> swapped = false;
    std::jthread watcher([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (std::atomic_ref(environ).load() != before) swapped = true;
        std::this_thread::yield();
      }
    });
    device();
    watcher = {};
    std::exit(swapped ? 1 : 0);
  };
  EXPECT_EXIT(open_and_watch(), ::testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace cellwise::testing
