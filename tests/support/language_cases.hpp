#pragma once

// The cases in the JSON files of tests/language.
//
// A case has a name, a kind, a source, an output size (x first) and args, and perhaps constants and
// helper functions. Then it has either the values to expect, which are what JavaScript gives, or a
// word that its error must mention.

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cellwise/js_kernel.hpp"

namespace cellwise::testing::language {

const std::map<std::string, nlohmann::json>& cases();
/// The names of all but two, which are mistakes that C++ refuses when the caller is compiled.
std::vector<std::string> runnable_cases();

/// NaN and the infinities are written as strings.
double number(const nlohmann::json& value);

struct Call {
  AnyKernel kernel;
  std::vector<Argument> arguments;
};

Call call_of(const Device& device, const nlohmann::json& spec);

}  // namespace cellwise::testing::language
