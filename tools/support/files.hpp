#pragma once

// Whole files. A failure is an exception that names the file and the cause.

#include <string>
#include <string_view>

namespace cellwise::tools {

/// Gives no more than `most` bytes.
std::string read_file(const std::string& path, std::size_t most = std::string::npos);
void write_file(const std::string& path, std::string_view contents);

}  // namespace cellwise::tools
