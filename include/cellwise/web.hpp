#pragma once

#include <span>
#include <string>
#include <vector>

#include "cellwise/kernel.hpp"

#pragma GCC visibility push(default)
namespace cellwise {

struct WebOptions {
  /// Some of `webgpu`, `gles30` (WebGL 2), `gles20` (WebGL 1) and `cpu` (WebAssembly).
  std::vector<std::string> devices{"webgpu", "gles30", "cpu"};
  /// Compiles the sizes in, which makes the code shorter and faster.
  bool fixed_sizes = false;
};

/// A kernel compiled for web pages, as the JSON that `cellwise export` puts into a module. It is
/// for the runtime of this same version, and for arguments of these types.
std::string compile_for_web(const AnyKernel& kernel, std::span<const Argument> arguments,
                            const WebOptions& options = {});

}  // namespace cellwise
#pragma GCC visibility pop
