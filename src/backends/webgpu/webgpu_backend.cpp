#include "backends/webgpu/webgpu_backend.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "backends/archive.hpp"
#include "backends/gpu/driver_lifetime.hpp"
#include "backends/gpu/shader_device.hpp"
#include "backends/webgpu/kernel_pipeline.hpp"
#include "backends/webgpu/readback.hpp"
#include "codegen/shader.hpp"

namespace cellwise::backends {
namespace {

using webgpu::Owned;
using webgpu::wgpu;

/// A buffer or an executable, which cached bind groups may refer to.
template <typename Kind, typename Content>
class Bindable : public Kind {
 public:
  Bindable(Content made, webgpu::Connection& connection, webgpu::BindGroupCache& groups)
      : content(std::move(made)), connection_(connection), groups_(groups) {}

  ~Bindable() override {
    const auto lock = connection_.lock();
    groups_.clear();
  }

  Content content;

 private:
  webgpu::Connection& connection_;
  webgpu::BindGroupCache& groups_;
};

using WebGpuBuffer = Bindable<Buffer, Owned<WGPUBuffer>>;

struct WebGpuExecutable final : Bindable<Executable, webgpu::KernelPipeline> {
  using Bindable::Bindable;

  // webgpu.h has no pipeline binaries; the Vulkan drivers keep caches of their own.
  std::vector<std::byte> binary() const override { return pack(content.plan(), content.source()); }

  std::unique_ptr<Buffer> scratch;
};

/// Whether the launch is likely to take longer than a submission does.
bool is_large(const codegen::LaunchPlan& plan, Slices groups) {
  constexpr std::int64_t kLargeThreads = 1 << 14;
  const auto [x, y, z] = plan.group.threads;
  return (groups.end - groups.begin) * x * y * z >= kLargeThreads;
}

class WebGpuBackend final : public Backend {
 public:
  template <typename... Source>
  explicit WebGpuBackend(Source... source) : connection_(source...), stream_(connection_) {}

  webgpu::CommandStream& stream() { return stream_; }
  const Description& description() const override { return connection_.description(); }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    const WGPUBufferUsage usage =
        WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    return std::make_unique<WebGpuBuffer>(connection_.create_buffer(bytes, usage), connection_,
                                          groups_);
  }

  void upload(Buffer& to, std::span<const std::byte> data) override {
    connection_.checked([&] { stream_.write(webgpu_buffer_of(to), data); });
  }

  void copy(Buffer& to, Buffer& from, std::size_t bytes) override {
    connection_.checked([&] { stream_.copy(webgpu_buffer_of(to), webgpu_buffer_of(from), bytes); });
  }

  std::unique_ptr<Download> download(Buffer& from, std::size_t bytes) override {
    return std::make_unique<webgpu::Readback>(stream_, staging_, webgpu_buffer_of(from), bytes);
  }

  std::unique_ptr<Executable> compile(const ir::Function& program) override {
    std::string source = codegen::print_wgsl(program);
    return accepted(program,
                    [&] { return build(codegen::plan_launch(program), std::move(source)); });
  }

  std::unique_ptr<Executable> load(std::span<const std::byte> binary) override {
    codegen::LaunchPlan plan;
    std::string source;
    unpack(binary, plan, source);
    return build(std::move(plan), std::move(source));
  }

  void launch(Executable& executable, const Launch& launch) override {
    auto& own = static_cast<WebGpuExecutable&>(executable);
    const webgpu::KernelPipeline& pipeline = own.content;
    const codegen::LaunchPlan& plan = pipeline.plan();
    const auto most = static_cast<int>(connection_.limits().maxComputeWorkgroupsPerDimension);
    const int in_a_row = plan.group.most_at_once;
    const ir::Extent3 limit =
        in_a_row > 0 ? ir::Extent3{in_a_row, 1, 1} : ir::Extent3{most, most, most};
    ir::Uniforms block = uniform_block(plan, launch.uniforms);
    const Slices slices = groups_of(plan, launch);
    connection_.checked([&] {
      bound_.clear();
      for (const codegen::Binding& binding : plan.bindings) {
        const bool is_scratch = binding.source == codegen::Binding::Source::Scratch;
        bound_.push_back(
            webgpu_buffer_of(is_scratch ? *own.scratch : bound_buffer(binding, launch)));
      }
      bound_.push_back(stream_.uniforms());
      WGPUBindGroup group = groups_.get(connection_, pipeline, bound_);
      for_each_dispatch(plan, block, slices.begin, slices.end, limit,
                        [&](const ir::Extent3& groups) {
                          stream_.dispatch(pipeline.handle(), group, block, groups);
                        });
      // Do not hold back a large launch for batching while the GPU is idle.
      if (is_large(plan, slices) && stream_.is_idle()) stream_.submit();
    });
  }

  std::int64_t count_slices(Executable& executable, const Launch& launch) override {
    return count_all_groups(static_cast<WebGpuExecutable&>(executable).content.plan(),
                            launch.uniforms);
  }

  void flush() override {
    connection_.checked([&] { stream_.submit(); });
  }

  double time(const std::function<void()>& enqueue) override {
    finish();
    const auto start = std::chrono::steady_clock::now();
    if (wgpu().DeviceHasFeature(connection_.device(), WGPUFeatureName_TimestampQuery)) {
      const auto [from, to] = timestamps_around(enqueue);
      const double nanoseconds_a_tick = wgpu().QueueGetTimestampPeriod(connection_.queue());
      // A counter may be reset, as when the GPU changes its power state.
      if (to > from) return static_cast<double>(to - from) * nanoseconds_a_tick / 1e6;
    } else {
      enqueue();
      finish();
    }
    return milliseconds_since(start);
  }

  void finish() override {
    webgpu::Outcome done;
    connection_.checked([&] {
      stream_.submit();
      done = stream_.last_submission();
    });
    connection_.wait(done);
  }

 private:
  std::unique_ptr<Executable> build(codegen::LaunchPlan plan, std::string source) {
    const std::size_t scratch_bytes = (plan.scratch_words + std::size_t{3}) / 4 * 16;
    auto executable = std::make_unique<WebGpuExecutable>(
        webgpu::KernelPipeline(connection_, std::move(plan), std::move(source)), connection_,
        groups_);
    if (scratch_bytes > 0) executable->scratch = allocate(scratch_bytes);
    return executable;
  }

  std::array<std::uint64_t, 2> timestamps_around(const std::function<void()>& enqueue) {
    std::array<std::uint64_t, 2> ticks{};
    const Owned<WGPUBuffer> resolved = connection_.create_buffer(
        sizeof ticks, WGPUBufferUsage_QueryResolve | WGPUBufferUsage_CopySrc);
    const WGPUQuerySetDescriptor descriptor{.type = WGPUQueryType_Timestamp, .count = 2};
    Owned<WGPUQuerySet> queries;
    connection_.checked(
        [&] { queries.reset(wgpu().DeviceCreateQuerySet(connection_.device(), &descriptor)); });
    connection_.checked([&] { stream_.stamp(queries.get(), 0); });
    enqueue();
    connection_.checked([&] {
      stream_.stamp(queries.get(), 1);
      wgpu().CommandEncoderResolveQuerySet(stream_.encoder(), queries.get(), 0, 2, resolved.get(),
                                           0);
    });
    webgpu::Readback readback(stream_, staging_, resolved.get(), sizeof ticks);
    std::memcpy(ticks.data(), readback.wait().data(), sizeof ticks);
    return ticks;
  }

  webgpu::Connection connection_;
  webgpu::CommandStream stream_;
  webgpu::BindGroupCache groups_;
  StagingPool<webgpu::Staging> staging_;
  std::vector<WGPUBuffer> bound_;
  FinishAtExit finish_at_exit_{*this};
};

}  // namespace

std::unique_ptr<Backend> open_webgpu(int adapter) {
  return std::make_unique<WebGpuBackend>(adapter);
}

std::unique_ptr<Backend> adopt_webgpu(WGPUAdapter adapter, WGPUDevice device) {
  return std::make_unique<WebGpuBackend>(adapter, device);
}

webgpu::CommandStream* webgpu_stream_of(Backend& backend) {
  auto* ours = dynamic_cast<WebGpuBackend*>(&backend);
  return ours != nullptr ? &ours->stream() : nullptr;
}

WGPUBuffer webgpu_buffer_of(Buffer& buffer) {
  return static_cast<WebGpuBuffer&>(buffer).content.get();
}

}  // namespace cellwise::backends
