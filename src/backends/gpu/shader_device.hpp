#pragma once

// What the back ends that run printed shaders have in common.

#include <chrono>
#include <string>
#include <string_view>

#include "backends/backend.hpp"
#include "codegen/launch_plan.hpp"

namespace cellwise::backends {

/// Whether an adapter's name is that of a driver that imitates a GPU on the CPU.
bool is_software_renderer(std::string_view name);

/// Describes an adapter, except for its limits. `language` is one of ir::targets.
Description describe_adapter(const ir::Target& language, std::string model,
                             std::string driver_identity, bool hardware);

/// The memory that goes to one binding point of a launch.
Buffer& bound_buffer(const codegen::Binding& binding, const Launch& launch);

/// The work groups that a launch of a compute shader is to run.
inline Slices groups_of(const codegen::LaunchPlan& plan, const Launch& launch) {
  return launch.slices ? *launch.slices : Slices{0, count_all_groups(plan, launch.uniforms)};
}

/// Throws for a shader that the driver refused. Only a native function can be the user's mistake.
[[noreturn]] void throw_refused(const ir::Function& program, std::string_view log);

/// Returns the result of `compile`, and calls `throw_refused` if the driver refuses the shader.
auto accepted(const ir::Function& program, const auto& compile) {
  try {
    return compile();
  } catch (const CompileError& error) {
    throw_refused(program, error.what());
  }
}

/// The host's clock, which stands in where a device gives no timer reading.
inline double milliseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace cellwise::backends
