#pragma once

#include <cellwise/kernel.hpp>

#include "request.hpp"

namespace cellwise::command {

/// A kernel that is ready to be called, with its arguments on its device.
struct Job {
  Device device;
  AnyKernel kernel;
  std::vector<Argument> arguments;
};

inline bool is_array(const Argument& argument) { return argument.kind() == Argument::Kind::Array; }

Job prepare(const Request& request);

}  // namespace cellwise::command
