#pragma once

// From a cell function to an executable, by way of the disk cache.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "cellwise/kernel.hpp"
#include "passes/assumptions.hpp"
#include "runtime/constant_tables.hpp"

namespace cellwise::runtime {

/// Encoded `Compiled`s by their keys.
using Binaries = std::map<std::string, std::vector<std::byte>>;

struct CompileRequest {
  /// For messages.
  std::string kernel;
  /// Without Numbers.
  ir::Function cell;
  passes::Assumptions assumed;
  /// Empty for the tuner's earlier choice, or else the cost model's.
  std::string schedule;
  const Binaries* shipped = nullptr;
};

struct Compiled {
  /// To launch in turn; see passes::split_launch.
  std::vector<std::unique_ptr<backends::Executable>> executables;
  ConstantTables tables;
  bool can_fault = false;
  std::vector<ir::FaultSite> fault_sites;
  /// Empty unless the tuner chose it.
  std::string tuned_schedule;
  /// Tells the request, the driver and this build apart from all others. Empty for what is not
  /// kept.
  std::string key;
};

Compiled compile(const CompileRequest& request, DeviceState& device);

/// Times `launch` under several schedules, unless the cache knows the winner already.
Compiled compile_tuned(const CompileRequest& request, DeviceState& device, backends::Launch launch,
                       const std::function<void(const TuningStep&)>& report);

/// What to give passes::lower for the program that `compile` would use.
std::string schedule_in_force(const CompileRequest& request, DeviceState& device);

}  // namespace cellwise::runtime
