#include "backends/cuda/cuda_backend.hpp"

#include <utility>

#include "backends/cuda/device_memory.hpp"
#include "backends/cuda/kernel_module.hpp"
#include "backends/cuda/transfers.hpp"
#include "backends/gpu/driver_lifetime.hpp"

namespace cellwise::backends {
namespace {

using cuda::check;
using cuda::Current;
using cuda::DeviceMemory;
using cuda::driver;

class CudaBackend final : public Backend, private Interchange {
 public:
  explicit CudaBackend(const cuda::Context& context)
      : context_(context), description_(context.describe()) {}

  const Description& description() const override { return description_; }
  Interchange* interchange() override { return this; }
  int graph_launches() const { return queue_.graph_launches(); }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return memory_.allocate(bytes); }

  void upload(Buffer& to, std::span<const std::byte> data) override {
    const Current current(context_);
    transfers_.upload(address_of(to), data);
  }

  void clear(Buffer& buffer, std::size_t bytes, Storage /*storage*/) override {
    const Current current(context_);
    check(driver().MemsetD8Async(address_of(buffer), 0, bytes, queue_.stream()), "clear an array");
  }

  void copy(Buffer& to, Buffer& from, std::size_t bytes) override {
    const Current current(context_);
    check(driver().MemcpyDtoDAsync(address_of(to), address_of(from), bytes, queue_.stream()),
          "copy an array");
  }

  std::unique_ptr<Download> download(Buffer& from, std::size_t bytes) override {
    const Current current(context_);
    return transfers_.download(address_of(from), bytes);
  }

  std::unique_ptr<Executable> compile(const ir::Function& program) override {
    const Current current(context_);
    return std::make_unique<cuda::KernelModule>(
        context_, queue_, cuda::assemble(program, description_.compute_capability));
  }

  std::unique_ptr<Executable> load(std::span<const std::byte> binary) override {
    const Current current(context_);
    return std::make_unique<cuda::KernelModule>(context_, queue_,
                                                cuda::KernelModule::image_in(binary));
  }

  void launch(Executable& executable, const Launch& launch) override {
    const Current current(context_);
    static_cast<cuda::KernelModule&>(executable).launch(launch);
  }

  std::int64_t count_slices(Executable& executable, const Launch& launch) override {
    return count_all_groups(static_cast<cuda::KernelModule&>(executable).plan(), launch.uniforms);
  }

  void replay(const std::function<void()>& enqueue) override {
    const Current current(context_);
    queue_.begin_gathering();
    try {
      enqueue();
    } catch (...) {
      queue_.end_gathering();
      throw;
    }
    queue_.end_gathering();
  }

  double time(const std::function<void()>& enqueue) override {
    const Current current(context_);
    const cuda::Event start(context_, true);
    const cuda::Event end(context_, true);
    start.record(queue_.stream());
    enqueue();
    end.record(queue_.stream());
    end.wait();
    float milliseconds = 0;
    check(driver().EventElapsedTime(&milliseconds, start.handle(), end.handle()), "time its work");
    return milliseconds;
  }

  void finish() override {
    const Current current(context_);
    check(driver().StreamSynchronize(queue_.stream()), "finish its work");
    memory_.release_owners();
  }

 private:
  int ordinal() const override { return context_.ordinal; }
  Queue queue() const override { return context_.stream; }

  void order(Queue earlier, Queue later) override {
    if (earlier == later) return;
    const Current current(context_);
    queue_.stream();
    const cuda::Event event(context_);
    event.record(static_cast<CUstream_st*>(earlier));
    check(driver().StreamWaitEvent(static_cast<CUstream_st*>(later), event.handle(), 0),
          "make one stream wait for another");
  }

  void finish_all() override {
    const Current current(context_);
    queue_.stream();
    check(driver().CtxSynchronize(), "finish its work");
  }

  std::unique_ptr<Buffer> wrap(std::uintptr_t address, std::shared_ptr<const void> owner) override {
    return memory_.wrap(address, std::move(owner));
  }
  std::uintptr_t address_of(Buffer& buffer) override { return DeviceMemory::address_of(buffer); }

  cuda::Context context_;
  Description description_;
  cuda::LaunchQueue queue_{context_};
  DeviceMemory memory_{context_, queue_};
  cuda::Transfers transfers_{context_, queue_};
  FinishAtExit finish_at_exit_{*this};
};

}  // namespace

std::unique_ptr<Backend> open_cuda(int ordinal) {
  return std::make_unique<CudaBackend>(cuda::Context::primary(ordinal));
}

std::unique_ptr<Backend> adopt_cuda(CUstream_st* stream) {
  return std::make_unique<CudaBackend>(cuda::Context::of(stream));
}

int count_graph_launches(Backend& backend) {
  return static_cast<CudaBackend&>(backend).graph_launches();
}

}  // namespace cellwise::backends
