// Memory runs out: at each allocation in turn, and under a real cap.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <cellwise/io.hpp>
#include <utility>

#include "support/caps.hpp"
#include "support/devices.hpp"
#include "support/scratch_folder.hpp"

namespace {

/// How many of this thread's allocations succeed before one fails; all where it is negative.
thread_local long allocations_left = -1;

}  // namespace

void* operator new(std::size_t bytes) {
  void* memory = allocations_left-- == 0 ? nullptr : std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace cellwise::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Calls `work` with a later allocation failing each time, until none does. After each failure,
/// `check` must hold.
void fail_each_allocation(const std::function<void()>& work, const std::function<void()>& check,
                          long step = 1) {
  for (long succeeding = 0;; succeeding += step) {
    allocations_left = succeeding;
    try {
      work();
    } catch (const std::bad_alloc&) {
      EXPECT_LT(allocations_left, 0);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("memory"));
    }
    if (std::exchange(allocations_left, -1) >= 0) {
      EXPECT_GT(succeeding, 0);
      return;
    }
    check();
  }
}

constexpr const char* kTotals =
    "a => { let s = 0; for (let i = 0; i <= this.thread.x; i++) s += a[i]; return s }";

TEST(Allocation, MayFailWhileAKernelIsMadeAndCalled) {
  const Array<float> a = shared_device("reference").upload({1.0F, 2.0F, 3.0F});
  std::optional<JsKernel> totals;
  fail_each_allocation(
      [&] {
        totals.reset();
        totals = js_kernel(kTotals, {.checked = true});
        (*totals)(a);
      },
      [&] { EXPECT_THAT(totals.value_or(js_kernel(kTotals))(a).read(), ElementsAre(1, 3, 6)); });
}

TEST(Allocation, MayFailWhileTracing) {
  const Array<float> a = shared_device("reference").upload({1.0F, 2.0F, 3.0F});
  const auto run = [&] {
    return kernel([](Cell cell, In<float> in) {
      Float sum;
      for (const Int i : range(cell.x + 1)) sum += in[i];
      return sum;
    })(a);
  };
  fail_each_allocation(run, [&] { EXPECT_THAT(run().read(), ElementsAre(1, 3, 6)); });
}

TEST(Allocation, MayFailInThePasses) {
  const Argument a = shared_device("reference").zeros(64);
  const JsKernel totals = js_kernel(kTotals);
  const auto list = [&] { return totals.listing(Listing::Wgsl, {&a, 1}); };
  const std::string expected = list();
  fail_each_allocation(list, [&] { EXPECT_EQ(list(), expected); }, 97);
}

TEST(Allocation, MayFailWhileAFileIsReplaced) {
  const tools::ScratchFolder folder;
  const std::string path = folder.path() + "/a.npy";
  const Device device = shared_device("reference");
  const Array<float> a = device.upload({1.0F, 2.0F});
  io::save(path, a);
  fail_each_allocation(
      [&] { io::save(path, io::load(device, path)); },
      [&] {
        EXPECT_EQ(io::load(device, path).read(), a.read());
        EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
      });
}

using OutOfMemory = DeviceTest;
CELLWISE_ON_EVERY_DEVICE(OutOfMemory);

TEST_P(OutOfMemory, IsAnErrorThatLeavesTheDeviceUsable) {
  if (GetParam().starts_with("cuda")) GTEST_SKIP() << "the host's limit does not bind it";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exhaust = [] {
    const auto ones = js_kernel("() => 1").on(device()).over({2048, 4096});
    const auto last_of = js_kernel("a => a[2047][4095]").over(1);
    const AnyArray first = ones();
    last_of(first).wait();
    cap_memory(400 << 20);
    std::vector<AnyArray> kept;
    try {
      while (kept.size() < 100) kept.emplace_back(ones()).wait();
    } catch (const DeviceError& error) {
      std::fputs(error.what(), stderr);
    }
    kept.clear();
    std::_Exit(last_of(first).read()[0] == 1 && last_of(ones()).read()[0] == 1 ? 0 : 1);
  };
  EXPECT_EXIT(exhaust(), ::testing::ExitedWithCode(0), "out of memory");
}

}  // namespace
}  // namespace cellwise::testing
