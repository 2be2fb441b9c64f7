#pragma once

// Compiled code that outlives a process: in the disk cache, or shipped with a kernel.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/compile.hpp"

namespace cellwise::runtime {

/// The place of one request's result.
class CacheSlot {
 public:
  CacheSlot(const CompileRequest& request, DeviceState& device);

  /// Nothing where there is no entry, or the driver rejects it.
  std::optional<Compiled> load() const;
  void store(Compiled& compiled) const;

 private:
  DeviceState& device_;
  const Binaries* shipped_;
  /// Empty for the interpreter.
  std::string key_;
};

std::vector<std::byte> encode(const Compiled& compiled);

std::vector<std::byte> pack_binaries(const Binaries& binaries);
/// Gives none for what another build packed.
Binaries unpack_binaries(std::span<const std::byte> bytes);

}  // namespace cellwise::runtime
