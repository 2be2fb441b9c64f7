#pragma once

// What a call on a group needs, whether it is split or runs on the first member.

#include <span>
#include <vector>

#include "runtime/call.hpp"
#include "runtime/group/members.hpp"

namespace cellwise::runtime::group {

/// What the processes compare before the call. It leaves out the seed, since each draws its own.
mpi::Step step_of(const Call& call, std::uint64_t fingerprint);

/// Those that were passed, and then those that are bound to the kernel.
std::vector<Argument> all_arguments(const Call& call);

/// Moves the faults of what a member has computed to the group's list.
void collect_faults(std::span<const AnyArray> arrays, Faults& faults);

}  // namespace cellwise::runtime::group
