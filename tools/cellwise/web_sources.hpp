#pragma once

#include <map>
#include <string_view>

namespace cellwise::command {

/// The files of web/runtime by name, as they were at build time.
const std::map<std::string_view, std::string_view>& web_sources();

}  // namespace cellwise::command
