#pragma once

#include <optional>

namespace cellwise::cuda {

/// What a listing is written for where there is no GPU to ask.
inline constexpr int kUsualCapability = 90;

/// The compute capability that CELLWISE_CUDA_ARCH names, such as 80. Throws a DeviceError for one
/// that PTX is not written for.
std::optional<int> chosen_capability();

}  // namespace cellwise::cuda
