#pragma once

// What the runtime asks of a driver. Every method may be called from any thread, and work takes
// effect in the order of the calls. Failures are DeviceErrors.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cellwise/error.hpp"
#include "ir/function.hpp"
#include "ir/targets.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::backends {

/// Buffers, executables and downloads must be destroyed before their back end.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// Device memory. It may be destroyed while queued work still uses it.
class Buffer : public Resource {};

class Executable : public Resource {
 public:
  /// What `Backend::load` needs to recreate this executable with the same build and driver. Empty
  /// if there is nothing worth caching.
  virtual std::vector<std::byte> binary() const { return {}; }
};

/// A buffer's contents on their way to the host. On a device that shares the host's memory this is
/// the buffer itself, so the runtime keeps that alive and unchanged meanwhile.
class Download : public Resource {
 public:
  virtual bool ready() = 0;
  /// The bytes stay valid for as long as this object does.
  virtual std::span<const std::byte> wait() = 0;
};

/// Allocates zeroed host memory for an upload or a download.
inline std::vector<std::byte> host_bytes(std::size_t count) try {
  return std::vector<std::byte>(count);
} catch (const std::bad_alloc&) {
  throw DeviceError("out of memory: could not allocate " + std::to_string(count) + " bytes");
}

/// Part of a launch: its slices from `begin` to just before `end`. See `Backend::count_slices`.
struct Slices {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Launch {
  /// One for each parameter; null for scalars.
  std::span<Buffer* const> inputs;
  std::span<Buffer* const> outputs;
  /// Holds an ir::FaultRecord. Null when the program has no Fault instruction.
  Buffer* faults = nullptr;
  std::span<const std::int32_t> uniforms;
  /// The stop flag of a stoppable program. Once it is set, a launch on the host soon throws
  /// Cancelled.
  const std::atomic<bool>* stop = nullptr;
  /// The part of the launch to run. By default, all of it runs.
  std::optional<Slices> slices{};
  /// Keeps a launch on the host to the calling thread; see `Backend::run_on_cores`.
  bool on_caller = false;
  /// For a program that owns its accumulators: how many copies of them there are, one after the
  /// other, and for each output the bytes from one to the next. No more threads may run it.
  int copies = 0;
  std::span<const std::size_t> copy_bytes{};

  bool is_stopped() const { return stop != nullptr && *stop; }
  void throw_if_stopped() const {
    if (is_stopped()) throw Cancelled();
  }
};

struct Description {
  /// For people, such as "NVIDIA H100 80GB HBM3".
  std::string model;
  /// Changes whenever binaries may stop being valid.
  std::string driver_identity;
  /// False for a driver that imitates a GPU on the CPU, and for the interpreter.
  bool hardware = false;
  std::size_t max_buffer_bytes = 0;
  /// False in a web page's WebGPU, where a download can be used only once it is ready.
  bool can_wait = true;
  /// Whether `launch` returns only when the work has ended.
  bool is_synchronous = false;
  /// Whether the back end reuses freed memory itself, so that a pool would only hold it back.
  bool recycles_memory = false;
  /// Whether the system may reset the device when one submission runs for seconds.
  bool has_watchdog = true;
  /// Of a device that runs PTX, as in ir::targets::cuda. Otherwise 0.
  int compute_capability = 0;
  /// Meaningful only for a device that runs shaders.
  ir::targets::Driver driver = ir::targets::Driver::Unknown;
  ir::Target target;

  bool runs_shaders() const {
    return compute_capability == 0 && (target.has_threads() || target.draws());
  }
};

/// How a device shares its memory, and the order of its work, with other libraries of the process.
class Interchange {
 public:
  /// Such as a CUstream.
  using Queue = void*;

  virtual int ordinal() const = 0;
  virtual Queue queue() const = 0;
  /// Makes the later work of one queue wait for the work that the other has now.
  virtual void order(Queue earlier, Queue later) = 0;
  /// Waits for the work of every queue.
  virtual void finish_all() = 0;

  /// Memory of someone else's, which is only read. `owner` is held until the work that reads it has
  /// ended. Throws an ArgumentError unless the device can address it.
  virtual std::unique_ptr<Buffer> wrap(std::uintptr_t address,
                                       std::shared_ptr<const void> owner) = 0;
  virtual std::uintptr_t address_of(Buffer& buffer) = 0;

 protected:
  ~Interchange() = default;
};

class Backend : public Resource {
 public:
  virtual const Description& description() const = 0;

  /// Uninitialised. `bytes` is a multiple of 16.
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
  /// Writes to the start of the buffer. The caller may reuse `data` as soon as this returns.
  virtual void upload(Buffer& to, std::span<const std::byte> data) = 0;
  /// Like `upload`, for an array's numbers. A back end that uses textures picks a format by them.
  virtual void upload_numbers(Buffer& to, std::span<const std::byte> data, Storage /*storage*/) {
    upload(to, data);
  }
  /// Fills the start of the buffer with zeros.
  virtual void clear(Buffer& buffer, std::size_t bytes, Storage storage) {
    upload_numbers(buffer, host_bytes(bytes), storage);
  }
  virtual void copy(Buffer& to, Buffer& from, std::size_t bytes) = 0;
  /// Starts without waiting for queued work.
  virtual std::unique_ptr<Download> download(Buffer& from, std::size_t bytes) = 0;

  /// Takes what passes::lower made for this target.
  virtual std::unique_ptr<Executable> compile(const ir::Function& program) = 0;
  /// Takes an `Executable::binary`, and throws a DeviceError if the driver rejects it.
  virtual std::unique_ptr<Executable> load(std::span<const std::byte> /*binary*/) {
    throw DeviceError("this device loads no binaries");
  }
  virtual void launch(Executable& executable, const Launch& launch) = 0;
  /// How many slices, of about one work group each, the launch can be cut into. They may run in any
  /// order. A back end that returns 1 may ignore `Launch::slices`.
  virtual std::int64_t count_slices(Executable& /*executable*/, const Launch& /*launch*/) {
    return 1;
  }
  /// Calls `task` with each number below `count`, at the same time if the device is the host's
  /// cores.
  virtual void run_on_cores(int count, const std::function<void(int)>& task) {
    for (int i = 0; i < count; ++i) task(i);
  }
  /// Calls `enqueue`, whose launches are likely to come again in the same order.
  virtual void replay(const std::function<void()>& enqueue) { enqueue(); }
  /// Ends the current submission, so that later work goes into another. It does not wait.
  virtual void flush() {}

  /// Milliseconds that the device spent on the work which `enqueue` queues.
  virtual double time(const std::function<void()>& enqueue) = 0;
  virtual void finish() = 0;

  /// Null for a device that shares nothing.
  virtual Interchange* interchange() { return nullptr; }
};

}  // namespace cellwise::backends
