#pragma once

#include <string>

#include "ir/target.hpp"
#include "passes/model/profile.hpp"
#include "passes/schedule/schedule.hpp"

namespace cellwise::passes {

/// In plain words, a sentence a line: what the schedule does, and what in the kernel stands in the
/// way. `program` is what the passes made with it.
std::string explain(const Schedule& schedule, const Profile& profile, const ir::Function& program,
                    const ir::Target& target, bool has_interior);

}  // namespace cellwise::passes
