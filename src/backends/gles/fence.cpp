// Fences and timer queries.

#include <epoxy/gl.h>

#include <atomic>
#include <utility>

#include "backends/gles/driver.hpp"
#include "backends/gpu/driver_lifetime.hpp"

namespace cellwise::gl {

struct Fence::State {
  /// Must be called with the context current.
  void poll(Driver& driver, GLuint64 nanoseconds) {
    if (sync != nullptr &&
        glClientWaitSync(sync, GL_SYNC_FLUSH_COMMANDS_BIT, nanoseconds) == GL_TIMEOUT_EXPIRED)
      return;
    // Throws the errors of the work before the fence too.
    driver.run([&] { driver.check_for_reset(); });
    passed = true;
  }

  GLsync sync = nullptr;
  std::atomic<bool> placed = false;
  std::atomic<bool> passed = false;
};

Fence::Fence(const Context& context)
    : driver_(context.driver()), state_(std::make_shared<State>()) {
  driver_->post([&driver = *driver_, state = state_] {
    if (driver.capabilities().version == Version::Es20) {
      glFinish();
    } else {
      state->sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    }
    state->poll(driver, 0);
    state->placed = true;
  });
}

Fence& Fence::operator=(Fence&& other) noexcept {
  Fence taken(std::move(other));
  std::swap(driver_, taken.driver_);
  std::swap(state_, taken.state_);
  return *this;
}

Fence::~Fence() {
  if (!state_) return;
  driver_->dispose([state = state_] {
    if (state->sync != nullptr) glDeleteSync(state->sync);
  });
}

Fence::State& Fence::state() const { return unless_moved(state_); }

bool Fence::ready() const {
  if (state().passed) return true;
  // A software driver computes on the context's thread, which cannot answer meanwhile.
  if (!state_->placed && !driver_->has_failed()) return false;
  driver_->run([&] { state_->poll(*driver_, 0); });
  return state_->passed;
}

void Fence::wait() const {
  // Wait in short slices, so that other threads can use the context in between.
  constexpr GLuint64 kSliceNanoseconds = 5'000'000;
  while (!state().passed) driver_->run([&] { state_->poll(*driver_, kSliceNanoseconds); });
  // The task that saw the fence pass may have calls left to make.
  if (backends::drivers_are_gone()) driver_->run([] {});
}

Timer::Timestamp::Timestamp(const Context& context)
    : Object(context, [](GLuint id) { glDeleteQueries(1, &id); }) {
  driver().run([&] {
    glGenQueries(1, &id_);
    glQueryCounterEXT(id_, GL_TIMESTAMP_EXT);
  });
}

Timer::Timer(const Context& context) : context_(context.driver()) {
  Driver& driver = *context_.driver();
  if (!driver.capabilities().timer_queries) return;
  driver.run([&] {
    disturbances_ = driver.clock_disturbances();
    start_.emplace(context_);
  });
}

std::optional<double> Timer::stop() {
  Driver& driver = *context_.driver();
  const std::optional<Timestamp> stop = start_ ? std::optional(Timestamp(context_)) : std::nullopt;
  Fence(context_).wait();
  if (!stop) return std::nullopt;
  GLuint64 from = 0;
  GLuint64 to = 0;
  bool disturbed = false;
  driver.run([&] {
    glGetQueryObjectui64vEXT(start_->id(), GL_QUERY_RESULT, &from);
    glGetQueryObjectui64vEXT(stop->id(), GL_QUERY_RESULT, &to);
    disturbed = driver.clock_disturbances() != disturbances_;
  });
  // A driver without a timestamp counter gives zeros, and a narrow counter may wrap.
  if (disturbed || to == 0 || to < from) return std::nullopt;
  return static_cast<double>(to - from) / 1e6;
}

}  // namespace cellwise::gl
