#pragma once

#include <memory>
#include <string_view>

#include "backends/backend.hpp"
#include "backends/mpi/communicator.hpp"

namespace cellwise::runtime::group {

/// Takes names with `+` between them.
std::unique_ptr<backends::Backend> open_in_process(std::string_view names);

/// Each process opens the device of that name. Those on one machine share out its GPUs or cores,
/// unless the name has a number.
std::unique_ptr<backends::Backend> open_across(mpi::Communicator& processes,
                                               std::string_view member);

}  // namespace cellwise::runtime::group
