#pragma once

#include "cellwise/pipeline.hpp"

namespace cellwise::runtime {

/// Runs a loop now. Where the rounds give a condition, it waits for each, and their count follows
/// the state.
detail::Arrays run_rounds(int rounds, detail::Arrays state, const detail::Round& round);

}  // namespace cellwise::runtime
