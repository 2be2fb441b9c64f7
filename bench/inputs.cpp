#include "inputs.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace cellwise::bench {

std::uint32_t key_of(std::size_t position) { return tools::random_key("bench", position); }

Inputs::Inputs(const std::vector<Case>& cases) {
  std::map<std::size_t, std::size_t> longest;
  for (const Case& subject : cases) {
    for (std::size_t i = 0; i < subject.arguments.size(); ++i) {
      longest[i] = std::max(longest[i], subject.arguments[i].count());
    }
  }
  for (const auto& [position, count] : longest) {
    streams_.push_back(tools::random_floats(key_of(position), count));
  }
}

std::span<const float> Inputs::of(const Case& subject, std::size_t position) const {
  return std::span(streams_.at(position)).first(subject.arguments.at(position).count());
}

}  // namespace cellwise::bench
