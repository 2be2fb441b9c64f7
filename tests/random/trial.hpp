#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cellwise/device.hpp"
#include "random/specimen.hpp"

namespace cellwise::testing {

/// What the front end makes of the specimen's text, without Numbers.
ir::Function compile_javascript(const Specimen& specimen);

/// The same kernel under double precision and `strict`, with a result of doubles in place of
/// floats. It must have a text.
Specimen in_double_precision(Specimen specimen);

/// Runs one seed's kernel under the cost model's schedule and under a forced one. Where a result
/// is not the interpreter's, gives a report on the smallest such kernel that `most_steps`
/// steps of shrinking find.
std::optional<std::string> find_difference(std::uint64_t seed, const Device& device, int most_steps,
                                           Precision precision = Precision::Single);

}  // namespace cellwise::testing
