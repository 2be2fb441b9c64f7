#include "runtime/staged_code.hpp"

#include <algorithm>
#include <utility>

#include "passes/schedule/schedule.hpp"
#include "runtime/cache_slot.hpp"
#include "runtime/device_state.hpp"
#include "runtime/stage_launches.hpp"

namespace cellwise::runtime {
namespace {

double max_temporary_bytes(const DeviceState& device) {
  constexpr double kLargest = 1U << 31;
  return std::min(static_cast<double>(device.backend().description().max_buffer_bytes), kLargest);
}

}  // namespace

passes::Stage plan_stages(const CompileRequest& request, const DeviceState& device) {
  return plan_stages(request, device, device.target());
}

passes::Stage plan_stages(const CompileRequest& request, const DeviceState& device,
                          const ir::Target& target) {
  if (target.interprets || !passes::parse_schedule(request.schedule).may_split) {
    return {request.cell, request.assumed};
  }
  return passes::plan_stages(request.cell, request.assumed, target, {max_temporary_bytes(device)});
}

CompileRequest request_for(const passes::Stage& stage, bool is_last, const CompileRequest& whole) {
  return {whole.kernel, stage.cell, stage.assumed, is_last ? whole.schedule : "", whole.shipped};
}

StagedCode::Code::Code(const CompileRequest& request, Compiled code, DeviceState& device)
    : compiled(std::move(code)), pacer(std::make_unique<Pacer>(device, request.cell)) {
  if (!compiled.can_fault) return;
  legend = std::make_shared<const FaultLegend>(FaultLegend{request.kernel, compiled.fault_sites});
}

void StagedCode::Code::launch(backends::Launch launch, const RecordSource& record_for) const {
  if (legend) launch.faults = &record_for(legend);
  pacer->launch(compiled, launch);
}

StagedCode::StagedCode(CompileRequest request, DeviceState& device, const backends::Launch& launch,
                       const Options& options)
    : request_(std::move(request)), device_(device), plan_(plan_stages(request_, device)) {
  std::vector<CompileRequest> requests;
  for_each_stage(plan_, [&](const passes::Stage& stage, std::string_view) {
    requests.push_back(request_for(stage, &stage == &plan_, request_));
  });
  // A trial would change what a written parameter holds.
  if (options.tune && options.schedule.empty() && !request_.cell.writes_parameters()) {
    // Tuning a stage leaves its results for the next.
    launch_stages(plan_, launch, device.pool(), max_temporary_bytes(device),
                  [&](int stage, const backends::Launch& own) {
                    const CompileRequest& each = requests[stage];
                    stages_.emplace_back(each, compile_tuned(each, device, own, options.on_tuning),
                                         device);
                  });
  }
  for (std::size_t i = stages_.size(); i < requests.size(); ++i) {
    stages_.emplace_back(requests[i], compile(requests[i], device), device);
  }
}

void StagedCode::launch(const backends::Launch& launch, const RecordSource& record_for) const {
  if (stages_.size() == 1) return stages_[0].launch(launch, record_for);
  const auto launch_one = [&](int stage, const backends::Launch& own) {
    stages_[stage].launch(own, record_for);
  };
  if (!launch_stages(plan_, launch, device_.pool(), max_temporary_bytes(device_), launch_one)) {
    in_one_launch().launch(launch, record_for);
  }
}

const StagedCode::Code& StagedCode::in_one_launch() const {
  const std::scoped_lock lock(mutex_);
  if (!whole_) whole_ = std::make_unique<const Code>(request_, compile(request_, device_), device_);
  return *whole_;
}

void StagedCode::collect(Binaries& binaries) const {
  for (const Code& stage : stages_) {
    if (!stage.compiled.key.empty()) binaries[stage.compiled.key] = encode(stage.compiled);
  }
}

}  // namespace cellwise::runtime
