#pragma once

#include "runtime/compile.hpp"

namespace cellwise::runtime {

struct Trial {
  double milliseconds = 0;
  bool faulted = false;
};

/// Times a launch for the tuner. It writes the outputs, but leaves `launch.faults` alone.
Trial run_trial(const ir::Function& cell, const Compiled& compiled, DeviceState& device,
                backends::Launch launch);

/// Keeps a GPU busy with the launch for as long as its driver takes to raise a lowered clock. It
/// does nothing on other devices.
void raise_clock(const ir::Function& cell, const Compiled& compiled, DeviceState& device,
                 const backends::Launch& launch);

}  // namespace cellwise::runtime
