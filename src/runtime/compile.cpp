#include "runtime/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/printer.hpp"
#include "passes/lower.hpp"
#include "runtime/build_identity.hpp"
#include "runtime/cache_entry.hpp"
#include "runtime/device_state.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/trial.hpp"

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

void refuse_native_calls(const CompileRequest& request, const DeviceState& device) {
  walk(request.cell, [&](ir::Value, const ir::Inst& inst) {
    if (inst.op != ir::Op::Call) return;
    const ir::NativeFunction& native = request.cell.natives[inst.id];
    throw CompileError(fmt::format(
        "kernel '{}' calls the native function '{}', and device '{}' runs no shader language; "
        "use the device '{}'",
        request.kernel, native.name, device.info().name,
        native.language == ir::NativeFunction::Language::Glsl ? "gles31" : "webgpu"));
  });
}

passes::Lowered lower(const CompileRequest& request, const DeviceState& device,
                      std::string_view schedule) {
  if (device.target().runs_shaders()) {
    check_array_count(request, device);
  } else {
    refuse_native_calls(request, device);
  }
  return passes::lower(request.cell, request.assumed, device.target(), schedule);
}

Compiled build(const ir::Function& program, DeviceState& device,
               std::span<const std::byte> binary = {}) {
  return {device.backend().compile(program, binary), contains(program, program.body, ir::Op::Fault),
          program.fault_sites};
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
    const Trial trial = run_trial(compiled, device, launch);
    if (report) report({done + 1, total, lowered.schedule, trial.milliseconds});
    // A launch that faulted may be quick only because its loops were cut short.
    if (done == 0 || (trial.milliseconds < least && !trial.faulted)) {
      least = trial.milliseconds;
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
