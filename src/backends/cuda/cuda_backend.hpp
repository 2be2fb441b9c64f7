#pragma once

#include <memory>

#include "backends/backend.hpp"

struct CUstream_st;

namespace cellwise::backends {

/// Both throw a DeviceError with the reason and the remedy.
std::unique_ptr<Backend> open_cuda(int ordinal);
std::unique_ptr<Backend> adopt_cuda(CUstream_st* stream);

/// How many CUDA graphs a back end from above has launched.
int count_graph_launches(Backend& backend);

}  // namespace cellwise::backends
