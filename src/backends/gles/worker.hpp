#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cellwise::gl {

/// A thread that runs tasks in order.
class Worker {
 public:
  using Task = std::function<void()>;

  /// `when_idle` runs each time that the queue becomes empty.
  explicit Worker(Task when_idle);
  /// Finishes the queue.
  ~Worker();

  bool is_this_thread() const { return std::this_thread::get_id() == thread_.get_id(); }

  /// The task must not throw. Waits only while the queue is very long.
  void post(Task task);
  /// Waits for the task, and throws what it throws.
  void run(const Task& task);

 private:
  void serve(const Task& when_idle);

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::vector<Task> queue_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace cellwise::gl
