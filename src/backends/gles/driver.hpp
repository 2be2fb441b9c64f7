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

/// All GL calls go through this class. It runs them on the thread where the context is current, and
/// turns their errors into exceptions. Our own contexts are current on a worker thread. An adopted
/// context is called directly, on the application's thread.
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
  /// May return before the calls are made, so they must own what they use. If one fails, any array
  /// may be corrupt, so every later call reports the failure.
  void post(Calls calls);
  /// Has the driver submit what it was given so far.
  void flush();
  /// Deletes something as soon as the context is current, if it ever is.
  void dispose(Calls calls) noexcept;

  // The methods below may be used only inside the calls that `run` or `post` makes.

  /// Makes compute shaders' writes visible. It does nothing in a context without compute shaders.
  void memory_barrier(unsigned bits) const;
  /// Throws if the GPU has been reset. After a reset, fences signal although their work was lost.
  void check_for_reset();
  /// How often the driver has reported a disjoint timer. Reading GL's flag clears it, so we count.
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
