#pragma once

// From the words of the command line to sizes and arguments.

#include <cellwise/argument.hpp>
#include <cellwise/device.hpp>
#include <string_view>

#include "request.hpp"

namespace cellwise::command {

/// WxHxD becomes the shape [D, H, W].
Shape parse_size(std::string_view text, int max_axes);

/// A VALUE, on the device if it is an array. Errors give its name.
Argument make_value(const Assignment& assignment, const Device& device, std::uint64_t seed);

}  // namespace cellwise::command
