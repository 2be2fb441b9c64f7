#pragma once

#include <string_view>

namespace cellwise::runtime {

/// The version and a hash of the library's sources, so that no other build's code is ever loaded.
extern const std::string_view kBuildIdentity;

}  // namespace cellwise::runtime
