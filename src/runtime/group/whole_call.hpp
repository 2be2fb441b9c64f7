#pragma once

#include <span>

#include "runtime/call.hpp"
#include "runtime/group/members.hpp"

namespace cellwise::runtime::group {

/// A scheduled program addresses its arrays as it likes, so the first member runs it alone.
void run_on_first(const Call& call, Members& members, std::span<AnyArray> results);

}  // namespace cellwise::runtime::group
