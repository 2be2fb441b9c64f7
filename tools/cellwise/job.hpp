#pragma once

#include <cellwise/js_kernel.hpp>

#include "request.hpp"

namespace cellwise::command {

/// A kernel that is ready to be called, with its arguments on its device.
struct Job {
  Device device;
  AnyKernel kernel;
  std::vector<Argument> arguments;
  /// Set where the arguments no longer show that one was such an image.
  bool reads_16_bit_image = false;
};

inline bool is_array(const Argument& argument) { return argument.kind() == Argument::Kind::Array; }

std::vector<JsConstant> constants_of(const Job& job);

/// The arguments, and then the constants.
std::vector<Argument> inputs_of(const Job& job);

Job prepare(Request request);

}  // namespace cellwise::command
