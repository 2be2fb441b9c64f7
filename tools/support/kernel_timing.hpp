#pragma once

#include <cellwise/kernel.hpp>

#include "support/timing.hpp"

namespace cellwise::tools {

struct KernelTiming : Timing {
  /// How much longer the first call took than later ones.
  double compile_ms = 0;
  /// Of the last call.
  AnyArray result;
};

inline bool is_gpu(const DeviceInfo& device) {
  return device.hardware && !device.name.starts_with("cpu");
}

/// Older drivers give the brand alone.
inline bool is_nvidia(const DeviceInfo& device) {
  return std::ranges::any_of(std::array{"NVIDIA", "GeForce", "Quadro", "Tesla"}, [&](auto brand) {
    return device.model.find(brand) != std::string::npos;
  });
}

/// For a kernel that has not been called yet. `idle` says that the device has had no work of late.
inline KernelTiming time_kernel(const AnyKernel& kernel, std::span<const Argument> arguments,
                                const Device& device, bool idle = true) {
  // Each result is dropped before the next call, so that one buffer is reused, as by a peer.
  AnyArray result;
  const auto call = [&] {
    result = {};
    result = kernel.call(arguments).front();
  };
  const auto wait = [&] { device.finish(); };

  wait();
  const double first_ms = milliseconds([&] {
    call();
    wait();
  });
  if (idle && is_gpu(device.info())) warm_up(call, wait);
  const Timing timing = time_calls(call, wait);
  return {timing, std::max(first_ms - timing.latency_ms, 0.0), result};
}

}  // namespace cellwise::tools
