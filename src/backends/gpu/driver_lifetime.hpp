#pragma once

// When a GPU's driver may be called: neither after a fork, nor late in the exit.

#include "backends/backend.hpp"

namespace cellwise::backends {

/// Call it before a GPU's driver is loaded. Throws like `require_own_drivers`.
void claim_drivers();
/// Whether this is a forked child of a process that had loaded one. The drivers' threads and their
/// connections to the GPU stayed there, so any call of a driver might hang.
bool drivers_are_inherited();
/// Throws a DeviceError in such a child.
void require_own_drivers();

/// Whether nothing may be given back to a driver any more: in such a child, and once the process
/// has begun to exit, since a driver may be gone before a global device or array is.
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
