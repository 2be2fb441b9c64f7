#include "supervise.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>

namespace cellwise::bench {
namespace {

/// For opening a device or importing a library.
constexpr double kStartSeconds = 120;

class Child {
 public:
  explicit Child(const std::function<void(Channel)>& work) {
    std::array<int, 2> ends{};
    std::fflush(nullptr);
    id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (id_ == 0) live(work, {ends[1]});
    close(ends[1]);
    pipe_ = ends[0];
  }
  Child(const Child&) = delete;
  ~Child() {
    end();
    close(pipe_);
  }

  /// Nothing if the child has ended, or is silent for so long.
  std::optional<std::string> next_line(double seconds) {
    std::size_t length = 0;
    while ((length = unread_.find('\n')) == std::string::npos) {
      pollfd wanted{.fd = pipe_, .events = POLLIN};
      silent_ = poll(&wanted, 1, static_cast<int>(std::min(seconds, 1e6) * 1000)) == 0;
      std::array<char, 65536> piece{};
      const ssize_t count = silent_ ? 0 : read(pipe_, piece.data(), piece.size());
      if (count <= 0) return std::nullopt;
      unread_.append(piece.data(), count);
    }
    std::string line = unread_.substr(0, length);
    unread_.erase(0, length + 1);
    return line;
  }

  /// Why there was no line.
  std::string failure(double seconds) {
    if (silent_) return fmt::format("stopped at the time limit of {:g} s", seconds);
    const int status = end();
    return WIFEXITED(status) ? fmt::format("ended with status {}", WEXITSTATUS(status))
                             : fmt::format("ended by a signal: {}", strsignal(WTERMSIG(status)));
  }

  /// Gives the child time to clean up after its last answer.
  void see_out() { next_line(5); }

 private:
  [[noreturn]] static void live(const std::function<void(Channel)>& work, Channel channel) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      work(channel);
      _exit(0);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "cellwise-bench: %s\n", error.what());
    }
    _exit(1);
  }

  int end() {
    int status = 0;
    if (id_ > 0) {
      kill(id_, SIGKILL);
      waitpid(id_, &status, 0);
    }
    id_ = 0;
    return status;
  }

  pid_t id_ = 0;
  int pipe_ = -1;
  std::string unread_;
  bool silent_ = false;
};

}  // namespace

void Channel::send(const std::string& line) const { dprintf(descriptor, "%s\n", line.c_str()); }

void supervise(const Supervised& job) {
  for (std::size_t task = 0; task < job.tasks;) {
    Child child([&](Channel channel) { job.work(task, channel); });
    if (!child.next_line(kStartSeconds)) {
      const std::string why = "did not start: " + child.failure(kStartSeconds);
      while (task < job.tasks) job.failed(task++, why);
      return;
    }
    while (task < job.tasks) {
      const std::optional<std::string> line = child.next_line(job.limit_seconds);
      if (!line) {
        job.failed(task++, child.failure(job.limit_seconds));
        break;
      }
      if (!line->empty()) job.answered(task++, *line);
      if (task == job.tasks) child.see_out();
    }
  }
}

}  // namespace cellwise::bench
