#pragma once

// The names that JavaScript provides, and its functions of numbers.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/js/values/arithmetic.hpp"

namespace cellwise::js {

/// A member of the built-in at `path`, which is empty for a global name.
std::optional<Value> library_member(const std::string& path, const std::string& name);
std::vector<std::string> library_members(const std::string& path);

struct NumericFunction {
  /// How many arguments it needs and uses; 0 where it takes any number.
  std::size_t arity = 1;
  std::function<Value(Arithmetic&, std::span<const Number>)> apply;
};

/// Null for what is not a pure function of numbers.
const NumericFunction* find_numeric_function(const std::string& path);

bool is_array_constructor(const std::string& path);
/// Empty for the plain `Array`.
std::optional<Storage> storage_of_array(const std::string& path);

}  // namespace cellwise::js
