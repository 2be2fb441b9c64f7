#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "backends/cuda/library.hpp"

namespace cellwise::cuda {

/// A GPU's context, and the stream that takes our work.
struct Context {
  /// The context that the CUDA runtime uses too, and its legacy default stream. Other libraries
  /// mostly queue their work there, and it is then in order with ours.
  static Context primary(int ordinal);
  static Context of(CUstream_st* stream);

  int attribute(Attribute which) const;
  backends::Description describe() const;

  CUctx_st* handle = nullptr;
  CUstream_st* stream = nullptr;
  int ordinal = 0;
};

/// Makes a context current on this thread, and afterwards the one that was.
class Current {
 public:
  explicit Current(const Context& context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();
};

/// Calls the driver from a destructor: not after it has gone, and with nobody to tell of a failure.
void release(const Context& context, const std::function<void()>& action) noexcept;

/// A place in a stream's work. Its methods need the context to be current.
class Event {
 public:
  explicit Event(const Context& context, bool is_timed = false);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(CUstream_st* stream) const;
  bool has_passed() const;
  void wait() const;
  CUevent_st* handle() const { return handle_; }

 private:
  const Context& context_;
  CUevent_st* handle_ = nullptr;
};

}  // namespace cellwise::cuda
