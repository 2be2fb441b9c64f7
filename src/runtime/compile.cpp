#include "runtime/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "ir/printer.hpp"
#include "passes/lower.hpp"
#include "runtime/build_identity.hpp"
#include "runtime/cache_entry.hpp"
#include "runtime/device_state.hpp"
#include "runtime/disk_cache.hpp"

namespace cellwise::runtime {
namespace {

/// Where the result of one request is kept between processes.
class CacheSlot {
 public:
  CacheSlot(const CompileRequest& request, const DeviceState& device) {
    if (device.target().kind == ir::Target::Kind::Interpreter) return;
    cache_ = DiskCache::from_environment();
    if (!cache_) return;
    key_ = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", kBuildIdentity, device.info().name,
                       device.info().model, device.backend().description().driver_identity,
                       device.target().cores, request.schedule, ir::print(request.cell));
    for (std::size_t slot = 0; slot < request.assumed.ranges.size(); ++slot) {
      const auto [low, high] = request.assumed.ranges[slot];
      key_ += fmt::format("{} {} {}\n", low, high, request.assumed.typical[slot]);
    }
  }

  std::optional<CacheEntry> load() const {
    const auto bytes = cache_ ? cache_->load(key_) : std::nullopt;
    return bytes ? std::optional(decode(*bytes)) : std::nullopt;
  }

  void store(passes::Lowered lowered, const backends::Executable& executable, bool tuned) const {
    if (!cache_) return;
    cache_->store(key_, encode(CacheEntry{std::move(lowered.program), executable.binary(),
                                          std::move(lowered.schedule), tuned}));
  }

 private:
  std::optional<DiskCache> cache_;
  std::string key_;
};

void check_array_count(const CompileRequest& request, const DeviceState& device) {
  if (device.is_synchronous()) return;
  const auto arrays = std::ssize(request.cell.outputs) +
                      std::ranges::count_if(request.cell.parameters,
                                            [](const auto& each) { return each.rank > 0; });
  if (arrays > device.target().max_buffers) {
    throw DeviceError(fmt::format(
        "kernel '{}' has {} array arguments and outputs, and the limit on device '{}' is {}; "
        "join some into one array, or use the 'cpu' device",
        request.kernel, arrays, device.info().name, device.target().max_buffers));
  }
}

passes::Lowered lower(const CompileRequest& request, const DeviceState& device,
                      std::string_view schedule) {
  check_array_count(request, device);
  return passes::lower(request.cell, request.assumed, device.target(), schedule);
}

Compiled build(const ir::Function& program, DeviceState& device,
               std::span<const std::byte> binary = {}) {
  return {device.backend().compile(program, binary), contains(program, program.body, ir::Op::Fault),
          program.fault_sites};
}

/// The best of a few rounds, each long enough for the timer to be trusted.
double milliseconds_per_launch(const Compiled& compiled, DeviceState& device,
                               backends::Launch launch) {
  constexpr int kRounds = 3;
  constexpr double kRoundMilliseconds = 5;
  constexpr double kMaxLaunches = 100;
  backends::Backend& backend = device.backend();
  // Faults are left for the real launch to find.
  const auto scratch = device.pool().take(sizeof(ir::FaultRecord)).buffer;
  backend.copy(*scratch, device.blank_fault_record(), sizeof(ir::FaultRecord));
  launch.faults = compiled.can_fault ? scratch.get() : nullptr;
  const auto time = [&](int launches) {
    const auto enqueue = [&] {
      for (int i = 0; i < launches; ++i) backend.launch(*compiled.executable, launch);
    };
    return backend.time(enqueue) / launches;
  };
  const auto launches =
      static_cast<int>(std::clamp(kRoundMilliseconds / time(1), 1.0, kMaxLaunches));
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kRounds; ++round) best = std::min(best, time(launches));
  return best;
}

}  // namespace

Compiled compile(const CompileRequest& request, DeviceState& device) {
  const CacheSlot slot(request, device);
  if (const auto entry = slot.load()) return build(entry->program, device, entry->binary);
  passes::Lowered lowered = lower(request, device, request.schedule);
  Compiled compiled = build(lowered.program, device);
  slot.store(std::move(lowered), *compiled.executable, false);
  return compiled;
}

Compiled compile_tuned(const CompileRequest& request, DeviceState& device, backends::Launch launch,
                       const std::function<void(const TuningStep&)>& report) {
  const CacheSlot slot(request, device);
  if (const auto entry = slot.load(); entry && entry->tuned) {
    return build(entry->program, device, entry->binary);
  }
  passes::Lowered lowered = lower(request, device, {});
  const std::vector<std::string> alternatives = lowered.alternatives;
  const int total = static_cast<int>(alternatives.size()) + 1;
  passes::Lowered winner;
  Compiled fastest;
  double least = 0;
  for (int done = 0; done < total; ++done) {
    if (done > 0) lowered = lower(request, device, alternatives[done - 1]);
    Compiled compiled = build(lowered.program, device);
    const double milliseconds = milliseconds_per_launch(compiled, device, launch);
    if (report) report({done + 1, total, lowered.schedule, milliseconds});
    if (done == 0 || milliseconds < least) {
      least = milliseconds;
      fastest = std::move(compiled);
      std::swap(winner, lowered);
    }
  }
  slot.store(std::move(winner), *fastest.executable, true);
  return fastest;
}

std::string schedule_in_force(const CompileRequest& request, const DeviceState& device) {
  const auto entry = CacheSlot(request, device).load();
  return entry && entry->tuned ? entry->schedule : request.schedule;
}

}  // namespace cellwise::runtime
