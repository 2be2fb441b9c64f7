#include "backends/cpu/cpu_backend.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>

#include <charconv>
#include <limits>
#include <map>
#include <mutex>

#include "backends/archive.hpp"
#include "backends/cpu/jit.hpp"
#include "backends/host/fork_watch.hpp"
#include "backends/host/host_backend.hpp"
#include "cellwise/error.hpp"
#include "codegen/llvm.hpp"

namespace cellwise::backends {
namespace {

/// Programs with more instructions skip LLVM's optimisations, whose time grows faster than the
/// code.
constexpr std::size_t kMostOptimised = 30'000;
constexpr int kMostRotatedLoops = 256;

Effort effort_for(const ir::Function& program) {
  if (program.insts.size() > kMostOptimised) return Effort::Least;
  const auto loops = std::ranges::count_if(program.insts, ir::is_loop, &ir::Inst::op);
  return loops > kMostRotatedLoops ? Effort::Much : Effort::Full;
}

constexpr std::int64_t kSharesPerCopy = 16;

/// In a forked child, oneTBB's threads are gone and may have taken its locks with them.
ForkWatch thread_pool;

/// Nothing unless `variety` is a number.
std::optional<int> count_of_threads(std::string_view variety) {
  int count = 0;
  const char* end = std::to_address(variety.end());
  if (variety.empty() || std::from_chars(std::to_address(variety.begin()), end, count).ptr != end)
    return std::nullopt;
  if (count < 1) throw DeviceError("the number of threads must be at least 1");
  return std::min(count, tbb::info::default_concurrency());
}

/// Arenas are never destroyed, since a forked child could not do that.
tbb::task_arena& arena_of(int threads) {
  static auto& all = *new std::map<int, tbb::task_arena>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return all.try_emplace(threads, threads).first->second;
}

Description describe(const Processor& processor, std::optional<int> threads) {
  ir::Target target = processor.target();
  target.cores = threads.value_or(tbb::info::default_concurrency());
  return {.model = fmt::format("{}, {} cores, {}-bit vectors", processor.name, target.cores,
                               32 * target.vector_lanes),
          .driver_identity = fmt::format("LLVM {} {} {} {}", llvm_version(), processor.name,
                                         processor.features, target.cores),
          .hardware = true,
          .max_buffer_bytes = std::numeric_limits<std::size_t>::max(),
          .is_synchronous = true,
          .target = target};
}

struct CpuExecutable final : Executable {
  CpuExecutable(std::vector<std::byte> code, const ir::WorkGroup& work_group, std::size_t scratch)
      : object(std::move(code)),
        linked(object, codegen::kLlvmEntry),
        group(work_group),
        scratch_bytes(scratch) {}

  std::vector<std::byte> binary() const override { return pack(object, group, scratch_bytes); }

  std::vector<std::byte> object;
  LinkedObject linked;
  ir::WorkGroup group;
  std::size_t scratch_bytes;
};

class CpuBackend final : public HostBackend {
 public:
  CpuBackend(std::string_view isa, std::optional<int> threads)
      : processor_(Processor::choose(isa)), description_(describe(processor_, threads)) {
    // Start the threads now, since that takes longer than loading a cached kernel.
    thread_pool.note_use();
    if (thread_pool.is_inherited()) return;
    if (threads) arena_ = &arena_of(*threads);
    on_own_threads([&] { tbb::parallel_for(0, description_.target.cores, [](int) {}); });
  }

  const Description& description() const override { return description_; }

  std::unique_ptr<Executable> compile(const ir::Function& program) override {
    const Effort effort = effort_for(program);
    std::vector<std::byte> object;
    try {
      object =
          compile_object(codegen::print_llvm(program, description_.target), processor_, effort);
    } catch (const DeviceError& error) {
      throw DeviceError(
          fmt::format("the cpu device cannot run kernel '{}' ({}); give it fewer or shorter local "
                      "arrays, or split it",
                      program.name, error.what()));
    }
    return std::make_unique<CpuExecutable>(std::move(object), program.group,
                                           codegen::scratch_bytes(program, program.buffers.size()));
  }

  std::unique_ptr<Executable> load(std::span<const std::byte> binary) override {
    std::vector<std::byte> object;
    ir::WorkGroup group;
    std::size_t scratch_bytes = 0;
    unpack(binary, object, group, scratch_bytes);
    return std::make_unique<CpuExecutable>(std::move(object), group, scratch_bytes);
  }

  void launch(Executable& executable, const Launch& launch) override {
    const auto& compiled = static_cast<const CpuExecutable&>(executable);
    std::vector<std::byte*> arrays;
    arrays.reserve(launch.inputs.size() + launch.outputs.size());
    for (Buffer* input : launch.inputs) arrays.push_back(address_of(input));
    for (Buffer* output : launch.outputs) arrays.push_back(address_of(output));
    auto* const fault = reinterpret_cast<ir::FaultRecord*>(address_of(launch.faults));
    const auto entry = reinterpret_cast<codegen::LlvmEntry>(compiled.linked.entry());

    const ir::Extent3 groups = ir::count_groups(compiled.group, launch.uniforms);
    using Groups = tbb::blocked_range<std::int64_t>;
    const Groups all(0, std::int64_t{groups[0]} * groups[1] * groups[2]);
    const auto run_on = [&](std::byte** addresses, const Groups& some) {
      std::byte* const panels = scratch(compiled.scratch_bytes);
      for (std::int64_t i = some.begin(); i < some.end() && !launch.is_stopped(); ++i) {
        const std::int64_t row = i / groups[0];
        entry(addresses, launch.uniforms.data(), panels, fault, launch.stop,
              static_cast<int>(i % groups[0]), static_cast<int>(row % groups[1]),
              static_cast<int>(row / groups[1]));
      }
    };
    const auto run = [&](const Groups& some) { run_on(arrays.data(), some); };

    if (launch.copies > 1) {
      // Neighbouring cells tend to contribute to the same elements, so a thread takes many at once.
      const std::int64_t share = (all.end() - 1) / (kSharesPerCopy * launch.copies) + 1;
      std::atomic<std::int64_t> next = 0;
      run_on_cores(launch.copies, [&](int copy) {
        std::vector own = arrays;
        for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
          own[launch.inputs.size() + i] += copy * launch.copy_bytes[i];
        }
        for (std::int64_t first = 0; (first = next.fetch_add(share)) < all.end();) {
          run_on(own.data(), {first, std::min(first + share, all.end())});
        }
      });
      return launch.throw_if_stopped();
    }

    const bool is_alone =
        launch.on_caller || launch.copies == 1 || all.size() == 1 || thread_pool.is_inherited();
    // A core gets the share that it had in the last launch, whose arrays may be in its cache.
    thread_local tbb::affinity_partitioner same_shares;
    auto& shares = same_shares;
    is_alone ? run(all) : on_own_threads([&] { tbb::parallel_for(all, run, shares); });
    launch.throw_if_stopped();
  }

  void run_on_cores(int count, const std::function<void(int)>& task) override {
    if (thread_pool.is_inherited()) return Backend::run_on_cores(count, task);
    on_own_threads([&] { tbb::parallel_for(0, count, task); });
  }

 private:
  /// The caller may hold a lock or be tuning, so it must not take up the application's own tasks
  /// while it waits.
  void on_own_threads(const auto& work) {
    const auto isolated = [&] { tbb::this_task_arena::isolate(work); };
    arena_ != nullptr ? arena_->execute(isolated) : isolated();
  }

  /// Scratch memory that is private to the calling thread.
  std::byte* scratch(std::size_t bytes) {
    thread_local std::unique_ptr<Buffer> buffer;
    thread_local std::size_t capacity = 0;
    if (bytes > capacity) {
      buffer = allocate(bytes);
      capacity = bytes;
    }
    return address_of(buffer.get());
  }

  Processor processor_;
  Description description_;
  /// Null to use all cores.
  tbb::task_arena* arena_ = nullptr;
};

}  // namespace

std::unique_ptr<Backend> open_cpu(std::string_view variety) {
  const std::optional<int> threads = count_of_threads(variety);
  return std::make_unique<CpuBackend>(threads ? "" : variety, threads);
}

}  // namespace cellwise::backends
