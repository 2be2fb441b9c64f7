#include "supervise.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

namespace cellwise::bench {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

/// What becomes of four tasks.
std::vector<std::string> outcomes_of(const std::function<void(std::size_t, Channel)>& work) {
  std::vector<std::string> outcomes(4);
  const auto keep = [&](std::size_t task, const std::string& text) { outcomes.at(task) = text; };
  supervise({outcomes.size(), 1, work, keep, keep});
  return outcomes;
}

TEST(BenchmarkSupervisor, GoesOnAfterACaseThatHangsOrEnds) {
  const auto work = [](std::size_t first, Channel channel) {
    channel.beat();
    for (std::size_t task = first; task < 4; ++task) {
      if (task == 1) pause();
      if (task == 2) _exit(3);
      channel.beat();
      channel.send(std::to_string(task));
    }
  };
  EXPECT_THAT(outcomes_of(work),
              ElementsAre("0", "stopped at the time limit of 1 s", "ended with status 3", "3"));
}

TEST(BenchmarkSupervisor, GivesUpOnAChildThatNeverStarts) {
  EXPECT_THAT(outcomes_of([](std::size_t, Channel) { _exit(2); }),
              Each("did not start: ended with status 2"));
}

}  // namespace
}  // namespace cellwise::bench
