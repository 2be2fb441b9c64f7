#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/gles/egl.hpp"
#include "cellwise/gl.hpp"

namespace cellwise::gl {

class Worker;

template <typename T>
T& unless_moved(const std::shared_ptr<T>& pointer) {
  if (!pointer) throw ArgumentError("this OpenGL object was moved from");
  return *pointer;
}

struct Capabilities {
  Version version = Version::Es31;
  backends::Description description;
  ir::Extent3 max_groups{};
  int max_texture_size = 0;
  int texture_units = 0;
  int max_draw_buffers = 1;
  /// Fragment shaders compute in float32.
  bool precise_fragments = false;
  bool float_targets = false;
  bool buffer_storage = false;
  bool timer_queries = false;
  bool program_binaries = false;
  bool reports_resets = false;
};

/// The one way to a context: it runs GL calls where the context is current, and turns their errors
/// into exceptions. A context of our own is current on a worker thread. The application's is used
/// on the spot.
class Driver : public std::enable_shared_from_this<Driver> {
 public:
  using Calls = std::function<void()>;

  explicit Driver(ContextOptions options);
  /// Adopts the current context.
  Driver();
  ~Driver();

  const Capabilities& capabilities() const { return capabilities_; }
  bool is_adopted() const { return adopted_ != nullptr; }
  bool has_failed() const;

  /// Waits until the calls have been made.
  void run(const Calls& calls);
  /// May return before the calls are made, so they must own what they use. Nobody can tell what a
  /// failure here has spoiled, so every later call reports it.
  void post(Calls calls);
  /// Has the driver submit what it was given so far.
  void flush();
  /// Deletes something as soon as the context is current, if it ever is.
  void dispose(Calls calls) noexcept;

  // The rest is for use inside the calls.

  /// Orders what compute shaders wrote, where there are any.
  void memory_barrier(unsigned bits) const;
  /// Throws if the GPU has been reset, after which fences pass with their work undone.
  void check_for_reset();
  /// How often the driver has said that its clock was disturbed. It says so only once each time.
  std::uint64_t clock_disturbances();

 private:
  void start_debug_output();
  void run_here(const Calls& calls);
  void enter_adopted();
  void throw_gl_error();
  void fail(std::string reason);
  void throw_if_failed() const;

  Capabilities capabilities_;
  std::string debug_messages_;
  std::uint64_t disturbances_ = 0;
  /// Written once, before `failed_` is set.
  std::string failure_;
  std::atomic<bool> failed_ = false;

  void* adopted_ = nullptr;
  bool entered_ = false;
  std::mutex disposals_mutex_;
  std::vector<Calls> disposals_;

  std::unique_ptr<HeadlessContext> own_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace cellwise::gl
