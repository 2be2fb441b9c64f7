#include "runtime/pacer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "runtime/compile.hpp"
#include "runtime/device_state.hpp"

namespace cellwise::runtime {
namespace {

constexpr double kBudget = Pacer::kSubmissionSeconds;
/// Until a kernel has been timed, the GPU is taken for a slow one.
constexpr double kSlowThroughput = 1e-10;
constexpr double kSlowLatency = 1e-7;
/// A back end's full batch of such launches is still short, so they are not worth timing.
constexpr double kNegligibleSeconds = kBudget / 128;
/// The data of an irregular kernel may change. So its timing is trusted for a second, or for the
/// time of this many launches if that is longer.
constexpr double kLaunchesTrusted = 16;
constexpr std::size_t kMaxWorkloads = 256;

bool needs_pacing(const DeviceState& device) {
  return !device.is_synchronous() && device.backend().description().has_watchdog;
}

}  // namespace

/// One launch, on its way to the device.
class Pacer::Job {
 public:
  static constexpr Speed kSlow{kSlowThroughput, kSlowLatency};

  Job(DeviceState& device, backends::Executable& executable, const backends::Launch& launch,
      passes::Workload workload)
      : device_(device),
        backend_(device.backend()),
        executable_(executable),
        launch_(launch),
        workload_(workload),
        work_(workload.cost * ir::count_cells(launch.uniforms)) {}

  double work() const { return work_; }
  bool is_irregular() const { return workload_.is_irregular; }
  double seconds_at(Speed speed) const {
    return std::max(work_ * speed.throughput, workload_.cost * speed.latency);
  }

  bool can_be_timed() const {
    return backend_.description().can_wait && count_slices() > 2 * least_piece();
  }

  void queue_whole(double seconds) { queue({}, seconds); }

  void queue_at(Speed speed) {
    if (seconds_at(speed) <= kBudget) return queue_whole(seconds_at(speed));
    queue_in_pieces({0, count_slices()}, speed);
  }

  /// Waits for a few growing pieces to learn the speed, and queues the rest.
  Speed queue_and_measure() {
    const std::int64_t total = count_slices();
    // The edge of a picture tends to be the cheapest part of it.
    const std::int64_t start = is_irregular() ? total * 3 / 8 : 0;
    const double first_share = std::min(kBudget / seconds_at(kSlow), 1.0 / 32);
    double size = std::max<double>(least_piece(), first_share * static_cast<double>(total));
    double quickest = std::numeric_limits<double>::infinity();
    Speed speed;
    std::int64_t next = start;
    for (std::int64_t largest = 0; next < total;) {
      const bool is_first = next == start;
      const std::int64_t count = std::min(std::llround(size), static_cast<long long>(total - next));
      const double seconds = time({next, next + count});
      next += count;
      quickest = std::min(quickest, seconds);
      speed.latency = quickest / workload_.cost;
      largest = std::max(largest, count);
      if (count == largest) speed.throughput = seconds / (work_ * share_of(count));

      // A piece that takes no longer than a smaller one has left part of the GPU idle. The first
      // may include work that the driver had put off.
      const bool fills_device = seconds >= std::max(2 * quickest, kBudget / 2);
      const bool is_typical = !is_irregular() || share_of(count) >= 1.0 / 64;
      if (!is_first && (fills_device || (is_typical && seconds_at(speed) <= kBudget))) break;
      // The GPU still has room, so pieces may be larger than any that was tried.
      if (next == total) speed.throughput /= 2;
      size *= is_first || is_irregular() ? 4 : std::clamp(kBudget / 2 / seconds, 4.0, 64.0);
    }
    queue_in_pieces({next, total}, speed);
    queue_in_pieces({0, start}, speed);
    return speed;
  }

 private:
  std::int64_t count_slices() const { return backend_.count_slices(executable_, launch_); }
  double share_of(std::int64_t slices) const {
    return static_cast<double>(slices) / static_cast<double>(count_slices());
  }

  /// Fewer slices leave most of a GPU idle. Without timing, nothing would tell how much of it.
  std::int64_t least_piece() const {
    const backends::Description& description = backend_.description();
    if (!description.hardware) return 8;
    constexpr std::int64_t kTimed = 64;
    if (description.can_wait) return kTimed;
    constexpr double kCellsToFillAGpu = 1 << 18;
    const double share = kCellsToFillAGpu / ir::count_cells(launch_.uniforms);
    return std::clamp<std::int64_t>(std::llround(share * count_slices()), kTimed, 1024);
  }

  void queue(std::optional<backends::Slices> slices, double seconds) {
    device_.make_room(seconds);
    launch_.slices = slices;
    backend_.launch(executable_, launch_);
  }

  void queue_in_pieces(backends::Slices slices, Speed speed) {
    const std::int64_t count = slices.end - slices.begin;
    if (count == 0) return;
    const double seconds = seconds_at(speed) * share_of(count);
    // Cutting below the time of one cell would only add to the total.
    const double wanted = seconds / std::max(kBudget, 2 * workload_.cost * speed.latency);
    const std::int64_t most = std::max<std::int64_t>((count - 1) / least_piece(), 1);
    const std::int64_t pieces = std::llround(std::clamp<double>(wanted, 1, most));
    const auto cut = [&](std::int64_t piece) { return slices.begin + count * piece / pieces; };
    for (std::int64_t piece = 0; piece < pieces; ++piece) {
      queue({{cut(piece), cut(piece + 1)}}, seconds / static_cast<double>(pieces));
    }
  }

  double time(backends::Slices slices) {
    launch_.slices = slices;
    return backend_.time([&] { backend_.launch(executable_, launch_); }) / 1000;
  }

  DeviceState& device_;
  backends::Backend& backend_;
  backends::Executable& executable_;
  backends::Launch launch_;
  passes::Workload workload_;
  double work_;
};

Pacer::Pacer(DeviceState& device, const ir::Function& cell) : device_(device) {
  if (!needs_pacing(device)) return;
  cell_ = cell;
  if (!passes::has_loops(cell)) return;
  for (int slot = 0; slot < ir::slot::count(cell); ++slot) {
    const bool bounds_region = slot >= ir::slot::kBegin && slot < ir::slot::kSeed;
    if (ir::slot::is_whole(cell, slot) && !bounds_region) slots_.push_back(slot);
  }
}

void Pacer::launch(const Compiled& compiled, const backends::Launch& launch) {
  compiled.tables.bind(launch, [&](const backends::Launch& with_tables) {
    for (const auto& part : compiled.executables) launch_part(*part, with_tables);
  });
}

void Pacer::launch_part(backends::Executable& executable, const backends::Launch& launch) {
  if (!needs_pacing(device_)) return device_.backend().launch(executable, launch);
  Job job(device_, executable, launch, workload_of(launch.uniforms));
  if (const double seconds = job.seconds_at(Job::kSlow); seconds < kNegligibleSeconds) {
    return job.queue_whole(seconds);
  }
  if (const std::optional<Speed> speed = known_speed(job)) return job.queue_at(*speed);
  const Speed speed = job.queue_and_measure();
  const std::scoped_lock lock(mutex_);
  measured_ = {speed, job.work(), std::chrono::steady_clock::now()};
  guessed_seconds_ = 0;
}

// An estimate costs more than a small launch, so one serves until some uniform doubles or halves.
passes::Workload Pacer::workload_of(std::span<const std::int32_t> uniforms) {
  std::uint64_t key = 0;
  for (const int slot : slots_) {
    const std::int64_t word = uniforms[slot];
    key = key * 67 + std::bit_width<std::uint64_t>(std::abs(word)) + (word < 0 ? 33 : 0);
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = workloads_.find(key); found != workloads_.end()) return found->second;
  if (workloads_.size() == kMaxWorkloads) workloads_.clear();
  const auto own = uniforms.first(ir::slot::count(cell_));  // Without those of constant tables.
  return workloads_[key] = passes::estimate_workload(cell_, {own.begin(), own.end()});
}

std::optional<Pacer::Speed> Pacer::known_speed(const Job& job) {
  const std::scoped_lock lock(mutex_);
  if (measured_) {
    const double seconds = job.seconds_at(measured_->speed);
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - measured_->time;
    const bool is_stale =
        job.is_irregular() && age.count() > std::max(1.0, kLaunchesTrusted * seconds);
    const bool is_too_far = job.work() > 4 * measured_->work && seconds > kBudget;
    if (!is_stale && !is_too_far) return measured_->speed;
  }
  // Timing waits for the device, so it is put off for as long as guessing does no harm.
  guessed_seconds_ += job.seconds_at(Job::kSlow);
  if (guessed_seconds_ > kBudget && job.can_be_timed()) return std::nullopt;
  return measured_ ? measured_->speed : Job::kSlow;
}

}  // namespace cellwise::runtime
