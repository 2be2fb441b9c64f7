#pragma once

// From a cell function to an executable, by way of the disk cache.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "cellwise/kernel.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::runtime {

struct CompileRequest {
  /// For messages.
  std::string kernel;
  /// Without Numbers.
  ir::Function cell;
  passes::Assumptions assumed;
  /// Empty for the tuner's earlier choice, or else the cost model's.
  std::string schedule;
};

struct Compiled {
  std::unique_ptr<backends::Executable> executable;
  bool can_fault = false;
  std::vector<ir::FaultSite> fault_sites;
};

Compiled compile(const CompileRequest& request, DeviceState& device);

/// Times `launch` under several schedules, unless the cache knows the winner already.
Compiled compile_tuned(const CompileRequest& request, DeviceState& device, backends::Launch launch,
                       const std::function<void(const TuningStep&)>& report);

/// What to give passes::lower for the program that `compile` would use.
std::string schedule_in_force(const CompileRequest& request, const DeviceState& device);

}  // namespace cellwise::runtime
