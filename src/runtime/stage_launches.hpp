#pragma once

#include <functional>

#include "passes/stages/plan_stages.hpp"
#include "runtime/buffer_pool.hpp"

namespace cellwise::runtime {

/// Is given each stage's number, counted as `passes::for_each_stage` goes, and its launch.
using StageLauncher = std::function<void(int, const backends::Launch&)>;

/// Makes the launches of a kernel's stages from the kernel's own, with temporary arrays from the
/// pool. It gives false where those cannot be had, or would be larger than `max_bytes`. The
/// kernel's outputs are then untouched.
bool launch_stages(const passes::Stage& last, const backends::Launch& launch, BufferPool& pool,
                   double max_bytes, const StageLauncher& launch_one);

}  // namespace cellwise::runtime
