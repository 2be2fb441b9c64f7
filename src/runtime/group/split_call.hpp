#pragma once

// Runs a call of a group as calls of its members.

#include <span>
#include <string>

#include "runtime/call.hpp"
#include "runtime/group/members.hpp"

namespace cellwise::runtime::group {

// As in runtime::Distributor.
void run_split(const Call& call, Members& members, std::span<AnyArray> results);
std::string explain_split(const Call& call, Members& members);

}  // namespace cellwise::runtime::group
