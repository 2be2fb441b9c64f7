#pragma once

#include "runtime/pipeline/recording.hpp"

namespace cellwise::runtime {

/// Whether a replay of either does the same. Both must number their slots from the same one.
bool is_same_work(const Recording& a, const Recording& b);

}  // namespace cellwise::runtime
