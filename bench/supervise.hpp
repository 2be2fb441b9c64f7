#pragma once

// Work in a child process, so that a case that crashes or takes too long costs only its own result.
// The caller must have no other threads, and so no open device.

#include <functional>
#include <string>

namespace cellwise::bench {

/// The child's way to answer.
struct Channel {
  int descriptor = -1;

  /// The answer to the next task, in one line.
  void send(const std::string& line) const;
  /// An empty line, which starts the time limit anew. The child sends one once it is ready.
  void beat() const { send(""); }
};

struct Supervised {
  std::size_t tasks = 0;
  /// How long the child may be silent.
  double limit_seconds = 0;
  /// Runs in a child, and answers the tasks from `first` on. After a failure, a new child goes on.
  std::function<void(std::size_t first, Channel)> work;
  /// One of these two is called for each task, in order.
  std::function<void(std::size_t task, const std::string& line)> answered;
  std::function<void(std::size_t task, const std::string& why)> failed;
};

void supervise(const Supervised& job);

}  // namespace cellwise::bench
