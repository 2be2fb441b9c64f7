#pragma once

#include <optional>
#include <span>

#include "formulas.hpp"
#include "inputs.hpp"

namespace cellwise::bench {

/// How many numbers the output holds.
std::size_t output_count(const Case& subject);

/// Some thousands of positions in the output, always the same, with many on and near its borders.
std::vector<std::size_t> sample_of(const Case& subject);

/// Says what is wrong with a result, or nothing if it is right.
class Checker {
 public:
  /// The case and the inputs must outlive it.
  Checker(const Case& subject, const Inputs& inputs);

  /// Looks at every number where that is cheap, and otherwise at the sample.
  std::optional<std::string> check_output(std::span<const float> output) const;
  /// For a peer's numbers at `sample_of`'s positions.
  std::optional<std::string> check_sample(std::span<const float> values) const;

 private:
  Query query_at(std::size_t position) const;
  std::optional<std::string> judge(std::span<const float> values, const auto& position_of,
                                   const auto& expected_of) const;

  const Case& subject_;
  const Formula& formula_;
  Query context_;
  std::vector<std::size_t> sample_;
  std::vector<Expected> expected_in_sample_;
};

}  // namespace cellwise::bench
