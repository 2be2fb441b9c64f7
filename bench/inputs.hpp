#pragma once

#include <span>

#include "case.hpp"

namespace cellwise::bench {

/// The key of the random stream whose start fills every argument at this position.
std::uint32_t key_of(std::size_t position);

/// The arguments of some cases. Each stream is made once, as long as its longest user needs.
class Inputs {
 public:
  explicit Inputs(const std::vector<Case>& cases);

  std::span<const float> of(const Case& subject, std::size_t position) const;

 private:
  std::vector<std::vector<float>> streams_;
};

}  // namespace cellwise::bench
