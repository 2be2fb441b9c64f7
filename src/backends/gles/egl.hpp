#pragma once

#include "cellwise/gl.hpp"

namespace cellwise::gl {

/// An OpenGL ES context without a window, current on the thread that owns it.
class HeadlessContext {
 public:
  /// Prefers a GPU to a software driver. Throws a DeviceError with the reason and the remedy.
  explicit HeadlessContext(ContextOptions options);
  HeadlessContext(const HeadlessContext&) = delete;
  HeadlessContext& operator=(const HeadlessContext&) = delete;
  ~HeadlessContext();

 private:
  void* display_ = nullptr;
  void* context_ = nullptr;
};

/// This thread's EGL context, or null.
void* current_context();

}  // namespace cellwise::gl
