#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "backends/backend.hpp"

namespace cellwise::runtime {

struct DeviceKind {
  std::string_view name;
  /// Takes what follows the colon in a device's name, and throws a DeviceError that gives the
  /// reason and the remedy.
  std::unique_ptr<backends::Backend> (*open)(std::string_view variety);
  /// Whether `name:1`, `name:2` and so on may be further devices.
  bool numbered = false;
  /// Whether `auto` may choose it.
  bool automatic = true;
};

/// The kinds of device. Hardware kinds are ordered best first, and so are the others.
std::span<const DeviceKind> device_kinds();

/// Null unless the name is that of a group, such as `webgpu+cpu` or `mpi:cuda`.
std::unique_ptr<backends::Backend> open_group(std::string_view name);

}  // namespace cellwise::runtime
