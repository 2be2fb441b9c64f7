#include "backends/gles/worker.hpp"

#include <future>
#include <memory>
#include <utility>

namespace cellwise::gl {
namespace {

constexpr std::size_t kMaxQueued = 4096;

}  // namespace

Worker::Worker(Task when_idle)
    : thread_([this, when_idle = std::move(when_idle)] { serve(when_idle); }) {}

Worker::~Worker() {
  post([this] { closing_ = true; });
  thread_.join();
}

void Worker::post(Task task) {
  {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return queue_.size() < kMaxQueued; });
    queue_.push_back(std::move(task));
  }
  has_work_.notify_one();
}

void Worker::run(const Task& task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(std::cref(task));
  std::future<void> done = packaged->get_future();
  post([packaged] { (*packaged)(); });
  done.get();
}

void Worker::serve(const Task& when_idle) {
  std::vector<Task> batch;
  while (!closing_) {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      lock.unlock();
      when_idle();
      lock.lock();
      has_work_.wait(lock, [&] { return !queue_.empty(); });
    }
    batch.swap(queue_);
    lock.unlock();
    has_room_.notify_all();
    for (const Task& task : batch) task();
    batch.clear();
  }
}

}  // namespace cellwise::gl
