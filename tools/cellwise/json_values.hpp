#pragma once

// Numbers and nested arrays as JSON, which spells what is not finite "NaN", "Infinity",
// "-Infinity".

#include <cellwise/argument.hpp>
#include <cellwise/device.hpp>
#include <optional>

#include "request.hpp"

namespace cellwise::command {

/// Gives nothing for text that is not meant as JSON, such as a file's name.
std::optional<Argument> from_json(const Assignment& assignment, const Device& device,
                                  Precision precision);

/// An integer, or an array of only integers or only booleans, with its exact values. Booleans are
/// uint8, and integers have the width of `precision` if that holds them. Nothing for other text.
std::optional<Argument> integers_from_json(const std::string& text, const Device& device,
                                           Precision precision);

/// Prints an array, a line for each row. A vector is an innermost array.
void print_json(const AnyArray& array);

}  // namespace cellwise::command
