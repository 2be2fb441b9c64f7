#pragma once

#include "backends/backend.hpp"

namespace cellwise::backends {

/// Whether the process has begun to exit. A driver may be gone before a global device or array is,
/// so from then on nothing is given back to one.
bool is_exiting();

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
