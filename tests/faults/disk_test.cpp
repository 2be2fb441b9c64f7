// Folders that are closed or full, and processes that die while they write. A cap on the size of
// files fails a write half way, or with SIGXFSZ kills the process there.

#include <gmock/gmock.h>

#include <cellwise/cellwise.hpp>
#include <csignal>

#include "io/fixture.hpp"
#include "support/caps.hpp"

namespace cellwise::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ExitedWithCode;
using ::testing::KilledBySignal;

constexpr rlim_t kFewBytes = 200;

/// A forked child shares the folder, so nothing here may start a thread before it.
class Disk : public FileTest {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "fast"); }
};

TEST_F(Disk, AKilledWriterLeavesTheOldOutputAndNothingElse) {
  std::vector<float> noise(100 * 100);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<float>(i * i % 251) / 251;
  const auto save = [&](const char* name) {
    cap(RLIMIT_CORE, 0);
    cap(RLIMIT_FSIZE, kFewBytes);
    io::save(path(name), device.upload(noise, {100, 100}));
  };
  for (const char* name : {"out.npy", "out.png", "out.jpg"}) {
    tools::write_file(path(name), "precious");
    EXPECT_EXIT(save(name), KilledBySignal(SIGXFSZ), "");
    EXPECT_EQ(tools::read_file(path(name)), "precious");
  }
  EXPECT_EQ(file_count(), 3);
}

#ifdef CELLWISE_HAS_CPU

class Cache : public Disk {
 protected:
  /// For a child. Its status is 0 for the right result, after `spoil` has run.
  [[noreturn]] void compile_after(const std::function<void()>& spoil) const {
    setenv("CELLWISE_CACHE_DIR", path("").c_str(), 1);
    const Array<float> a = Device::open("cpu").upload({1.0F, 2.0F});
    spoil();
    std::_Exit(js_kernel("a => a[this.thread.x] * 3")(a).read() == std::vector{3.0F, 6.0F} ? 0 : 1);
  }
};

TEST_F(Cache, MayBeUnwritable) {
  fs::permissions(path(""), fs::perms::owner_read | fs::perms::owner_exec);
  const auto give_up_root = [] {
    constexpr uid_t kNobody = 65534;
    if (geteuid() == 0 && setuid(kNobody) != 0) std::abort();
  };
  EXPECT_EXIT(compile_after(give_up_root), ExitedWithCode(0), "^$");
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Cache, MayBeFull) {
  const auto fill = [] {
    std::signal(SIGXFSZ, SIG_IGN);
    cap(RLIMIT_FSIZE, kFewBytes);
  };
  EXPECT_EXIT(compile_after(fill), ExitedWithCode(0), "^$");
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Cache, SurvivesAKilledWriter) {
  const auto doom = [] {
    cap(RLIMIT_CORE, 0);
    cap(RLIMIT_FSIZE, kFewBytes);
  };
  EXPECT_EXIT(compile_after(doom), KilledBySignal(SIGXFSZ), "");
  EXPECT_EXIT(compile_after([] {}), ExitedWithCode(0), "^$");
  // Now there is a whole entry, so nothing is written.
  EXPECT_EXIT(compile_after(doom), ExitedWithCode(0), "^$");
}

#endif

}  // namespace
}  // namespace cellwise::testing
