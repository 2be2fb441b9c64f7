#include "backends/cuda/capability.hpp"

#include <fmt/core.h>

#include <charconv>

#include "cellwise/error.hpp"
#include "codegen/ptx.hpp"
#include "system/system.hpp"

namespace cellwise::cuda {

std::optional<int> chosen_capability() {
  const std::string text = system::environment("CELLWISE_CUDA_ARCH").value_or("");
  if (text.empty()) return std::nullopt;
  int capability = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, capability).ptr != end ||
      capability < codegen::kLeastCapability) {
    throw DeviceError(fmt::format(
        "CELLWISE_CUDA_ARCH is '{}', and must be a compute capability from {} on, such as 80 or 90",
        text, codegen::kLeastCapability));
  }
  return capability;
}

}  // namespace cellwise::cuda
