#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "cellwise/device.hpp"
#include "passes/stages/plan_stages.hpp"
#include "random/specimen.hpp"

namespace cellwise::testing {

struct Results {
  /// Each is longer than its array, and holds a known pattern wherever nothing was written.
  std::vector<Bytes> outputs;
  bool faulted = false;
};

/// Runs what `passes::lower` made for the back end on the specimen's arguments.
Results launch(backends::Backend& backend, const ir::Function& program, const Specimen& specimen);

/// The same for a program for each stage. It gives nothing where their temporary arrays would be
/// too large.
std::optional<Results> launch(backends::Backend& backend, const passes::Stage& last,
                              const std::vector<ir::Function>& programs, const Specimen& specimen);

/// Runs a cell function by an ordinary call, as a group needs.
Results call(const Device& device, const ir::Function& cell, const Specimen& specimen);

inline constexpr double kMostTemporaryBytes = 1 << 22;

/// The first difference, in words. All NaNs are alike, and so are zeros unless `signed_zeros`.
std::optional<std::string> compare(const Results& actual, const Results& expected,
                                   const Specimen& specimen, bool signed_zeros);

}  // namespace cellwise::testing
