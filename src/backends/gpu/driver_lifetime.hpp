#pragma once

// Tracks when it is safe to call a GPU's driver. It is not after a fork, nor late during exit.

#include "backends/backend.hpp"

namespace cellwise::backends {

/// Call it before a GPU's driver is loaded. Throws like `require_own_drivers`.
void claim_drivers();
/// Whether this is a forked child of a process that had loaded a driver. The driver's threads and
/// its connection to the GPU stayed in the parent, so any call might hang.
bool drivers_are_inherited();
/// Throws a DeviceError in such a child.
void require_own_drivers();

/// Whether resources must be leaked rather than released. That is so in a forked child, and during
/// exit, when a driver may be unloaded before a global device or array is destroyed.
bool drivers_are_gone();

/// While this lives, the process waits for the back end's work before it exits. A driver's threads
/// would otherwise crash as its globals are destroyed. Make it the back end's last member.
class FinishAtExit {
 public:
  explicit FinishAtExit(Backend& backend);
  FinishAtExit(const FinishAtExit&) = delete;
  FinishAtExit& operator=(const FinishAtExit&) = delete;
  ~FinishAtExit();

 private:
  Backend* backend_;
};

}  // namespace cellwise::backends
